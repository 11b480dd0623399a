// The part of Claude Code's interface for mods that register.js uses.

export interface Message {
  role: "user" | "assistant";
  text: string;
  toolUses: { input: unknown }[];
  toolResults?: { text: string }[];
  uuid?: string;
}

export interface Engine {
  process: { run(argv: string[], init: { stdin: string }): Promise<{ stdout: string }> };
  session: {
    id(): Promise<string>;
    messages(range: { last: number }): Promise<Message[]>;
    root(): Promise<string>;
    usage(): Promise<{ context: { window: number } }>;
  };
  ui: { log(text: string): void };
}

interface Events {
  "session.compact": {
    input: {
      trigger: "manual" | "auto" | "plugin" | "precompute";
      agentId?: string;
      instructions?: string;
      messages: readonly Message[];
    };
    result: { messages: readonly Message[] } | { skip: string };
  };
  /** What is passed on is what the hooks in the settings read. */
  "classic.SessionStart": {
    input: {
      source: string;
      agent_id?: string;
      checkpoint_given?: true;
      custom_instructions?: string;
    };
    result: object;
  };
}

type Next<Name extends keyof Events> = (
  event: Events[Name]["input"],
) => Promise<Events[Name]["result"]>;

export type On = <Name extends keyof Events>(
  name: Name,
  handler: ($: Engine, event: Events[Name]["input"], next: Next<Name>) => ReturnType<Next<Name>>,
) => void;
