// The part of pi's extension interface that chapters.js uses.

export interface Context {
  cwd: string;
  hasUI: boolean;
  model?: { id: string; contextWindow: number };
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
  ui: { notify(message: string, level: "warning"): void };
}

interface Call {
  toolName: string;
  input: { session?: string };
}

interface Events {
  session_start: { reason: string };
  before_agent_start: { prompt: string };
  tool_call: Call;
  tool_result: Call & { content: unknown; details: unknown; parentToolCallId?: string };
  agent_settled: unknown;
  session_before_compact: {
    preparation: { firstKeptEntryId: string; tokensBefore: number };
    customInstructions?: string;
  };
  session_compact: { fromExtension: boolean };
  session_shutdown: { reason: string };
}

export interface Pi {
  on<E extends keyof Events>(
    name: E,
    listener: (event: Events[E], context: Context) => unknown,
  ): void;
  appendEntry(customType: string, data: unknown): void;
  registerMcpServer(name: string, server: object): void;
  sendMessage(message: { customType: string; content: string; display: boolean }): void;
}
