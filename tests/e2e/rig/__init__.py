"""What the end-to-end tests run on: the agents, a scripted model and a throw-away machine."""
