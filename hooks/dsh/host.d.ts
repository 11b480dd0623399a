// The part of dsh 0.2.1 that the plugin uses. dsh's wheel ships no type declarations.

export interface Header {
  id: string;
  cwd: string;
  origin?: "subagent";
}

export interface Log {
  header: Header;
  requestContext(): { contextWindow?: number } | undefined;
}

export interface Agent {
  session: Log;
  /** What is added here is seen by this agent alone, and ends with it. */
  ctx: {
    effect(start: () => () => Promise<void>): void;
    inject(services: ["commands"], use: (scope: { commands: Commands }) => void): void;
    plugin(plugin: unknown, config: object): PromiseLike<unknown>;
  };
}

export type Outcome = { kind: "success" | "error"; text: string };

interface Commands {
  register(command: {
    name: string;
    description: string;
    input: { hint: string };
    handler(invocation: { rawInput: string }): Promise<Outcome>;
  }): void;
}

type Block = { type: string; text?: string };
type Stream = { text: string; spillPath?: string };
type Decision = { kind: string; content?: object };

export type Chunk =
  { type: "block-end"; index: number; block: Block } | { type: "finish"; reason: { kind: string } };

interface Events {
  "agent/created"(event: { agent: Agent; source: string }): Promise<void>;
  "session/event"(log: Log, event: { type: string }): void;
  "tools/post-execute"(
    call: { name: string; arguments: unknown; agent?: Agent; parent?: unknown },
    result: { content: Block[]; value?: { stdout?: Stream; stderr?: Stream } },
    next: () => Promise<Decision>,
  ): Promise<Decision>;
  "llm/stream"(
    request: { purpose?: string; sessionId?: string },
    next: () => AsyncIterable<Chunk>,
  ): AsyncIterable<Chunk>;
}

interface Workspaces {
  resolveByPath(path: string): Promise<{ attachSession(id: string): Promise<void> } | undefined>;
}

export interface Context {
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): void;
  get(service: "workspaceRegistry"): Workspaces | undefined;
  loader: { import(name: string): Promise<unknown> };
  sessionPersistence: { locate(header: Header): { path: string } | undefined };
  sessions: { flush(log: Log): Promise<unknown> };
}
