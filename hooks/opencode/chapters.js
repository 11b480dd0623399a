// Written by `git chapters install`, which overwrites it while this line is here.
//
// Gives opencode the archive's tools, tells `git-chapters hook` what happens in its sessions, and
// carries out the replies.

import { spawnSync } from "node:child_process";

/** @import { HookReply } from "../hook.d.ts" */
/** @import { Plugin } from "./host.d.ts" */

const PROGRAM = "git-chapters";
const TIME_LIMIT_MS = 30_000;

/** opencode always asks a model for a summary. This is what it asks if the answer will not be used. */
const SHORTEST_REQUEST = "Reply with the one word: OK";

/** The tools that act on a session. opencode does not tell an MCP server which one calls. */
const SESSION_TOOLS = /^chapters_chapters_(continue|fork|rules|segment)$/;

/** @type {Plugin} */
export const Chapters = async ({ client, directory }) => {
  /** @type {Set<string>} */
  const sessions = new Set();
  /** @type {Map<string, { model: string, context_window: object }>} */
  const models = new Map();
  /**
   * For each session that is being compacted, the checkpoint if it is to replace the summary.
   * @type {Map<string, string | undefined>}
   */
  const compacting = new Map();
  /** Sessions whose request for a summary is being put together, and can be emptied. */
  const shortening = new Set();

  /**
   * Synchronous, because opencode does not wait for its listeners before it exits.
   * @param {string} event
   * @param {string} id
   * @param {object} [details]
   */
  function hook(event, id, details) {
    sessions.add(id);
    const payload = { hook_event_name: event, session_id: id, ...models.get(id), ...details };
    const input = JSON.stringify(payload);
    const options = { cwd: directory, input, timeout: TIME_LIMIT_MS, maxBuffer: Infinity };
    const { error, stdout } = spawnSync(PROGRAM, ["hook", "opencode"], options);
    /** @type {HookReply} */
    const reply = error
      ? { systemMessage: `git-chapters: the ${event} hook failed: ${error.message}` }
      : JSON.parse(stdout.toString() || "{}");
    const message = reply.systemMessage;
    if (message) void client.tui.showToast({ body: { message, variant: "warning" } });
    return reply.hookSpecificOutput;
  }

  return {
    async config(settings) {
      settings.mcp = { chapters: { type: "local", command: [PROGRAM, "mcp"] }, ...settings.mcp };
    },
    async event({ event: { type, properties } }) {
      if (type === "session.idle") {
        shortening.delete(properties.sessionID);
        hook("Stop", properties.sessionID);
      }
      if (type === "session.created" && !properties.info?.parentID) {
        hook("SessionStart", properties.sessionID);
      }
    },
    async "chat.params"({ sessionID, agent, model: { id, limit } }) {
      shortening.delete(sessionID);
      // These two may use a model of their own.
      if (agent === "title" || agent === "compaction") return;
      compacting.delete(sessionID);
      if (models.get(sessionID)?.model === id) return;
      const context_window = { context_window_size: limit.input || limit.context };
      models.set(sessionID, { model: id, context_window });
      hook("UserPromptSubmit", sessionID);
    },
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (SESSION_TOOLS.test(tool)) args.session ||= sessionID;
    },
    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!result) return;
      const details = { tool_name: tool, tool_input: args, tool_response: result };
      const stubbed = hook("PostToolUse", sessionID, details)?.updatedToolOutput;
      Object.assign(result, stubbed);
    },
    async "experimental.session.compacting"({ sessionID }, request) {
      const checkpoint = hook("SummaryRequest", sessionID)?.additionalContext;
      compacting.set(sessionID, checkpoint);
      if (!checkpoint) return;
      request.prompt = SHORTEST_REQUEST;
      shortening.add(sessionID);
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (shortening.has(sessionID)) system.splice(0, system.length, SHORTEST_REQUEST);
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      if (shortening.has(messages[0]?.info.sessionID)) messages.length = 0;
    },
    async "experimental.text.complete"({ sessionID }, summary) {
      if (!compacting.has(sessionID)) return;
      const instead = compacting.get(sessionID);
      compacting.delete(sessionID);
      const after = () => hook("SessionStart", sessionID, { source: "compact" })?.additionalContext;
      summary.text = instead ?? [summary.text, after()].filter(Boolean).join("\n\n");
    },
    async dispose() {
      for (const id of sessions) hook("SessionEnd", id);
    },
  };
};
