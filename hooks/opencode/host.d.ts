// The part of opencode's plugin interface that chapters.js uses.

interface Client {
  tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
}

interface Event {
  type: string;
  properties: { sessionID: string; info?: { parentID?: string } };
}

interface Model {
  id: string;
  limit: { context: number; input?: number };
}

type InSession = { sessionID: string };

/** A listener answers by changing its second argument. */
type Listener<Input, Output = unknown> = (input: Input, output: Output) => Promise<void>;

export type Plugin = (input: { client: Client; directory: string }) => Promise<{
  config(settings: { mcp?: object }): Promise<void>;
  event(input: { event: Event }): Promise<void>;
  "chat.params": Listener<InSession & { agent: string; model: Model }>;
  "shell.env": Listener<Partial<InSession>, { env: Record<string, string> }>;
  "tool.execute.before": Listener<InSession & { tool: string }, { args: { session?: string } }>;
  "tool.execute.after": Listener<InSession & { tool: string; args: unknown }, object | undefined>;
  "experimental.session.compacting": Listener<InSession, { prompt?: string }>;
  "experimental.chat.system.transform": Listener<Partial<InSession>, { system: string[] }>;
  "experimental.chat.messages.transform": Listener<unknown, { messages: { info: InSession }[] }>;
  "experimental.text.complete": Listener<InSession, { text: string }>;
  dispose(): Promise<void>;
}>;
