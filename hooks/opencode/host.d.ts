// The part of opencode's plugin interface that chapters.js uses.

interface Client {
  tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
}

interface Event {
  type: string;
  properties: { sessionID: string; info?: { parentID?: string } };
}

export type Plugin = (input: { client: Client; directory: string }) => Promise<{
  config(settings: { mcp?: object }): Promise<void>;
  event(input: { event: Event }): Promise<void>;
  "experimental.session.compacting"(input: { sessionID: string }): Promise<void>;
  dispose(): Promise<void>;
}>;
