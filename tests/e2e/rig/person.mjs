// A dsh plugin that stands in for the person at its web page: it approves plans, and it types the
// slash command in $PERSON_TYPES before the task starts.

export const name = "person";
export const inject = ["agents", "commands"];

export function apply(ctx) {
  ctx.on("user-questions/request", async ({ questions }) => ({
    answers: questions.map(({ id }) => ({ id, selected: ["Approve"] })),
  }));
  ctx.on("agent/created", async ({ agent }) => {
    const line = process.env.PERSON_TYPES;
    if (!line) return;
    // The headless runner waits for this just before it sends the task.
    agent.whenIdle = async () => {
      delete agent.whenIdle;
      await agent.whenIdle();
      const done = await ctx.commands.execute(agent, line, [], new AbortController().signal);
      if (done?.result.kind !== "success") throw new Error(`${line}: ${done?.result.text}`);
    };
  });
}
