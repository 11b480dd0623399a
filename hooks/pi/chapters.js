// Written by `git chapters install`, which overwrites it while this line is here.
//
// Gives pi the archive's tools, tells `git-chapters hook` what happens in its sessions, and carries
// out the replies.

import { spawnSync } from "node:child_process";

/** @import { HookReply } from "../hook.d.ts" */
/** @import { Context, Pi } from "./host.d.ts" */

const PROGRAM = "git-chapters";
const TIME_LIMIT_MS = 30_000;

/** The tools that act on a session. pi does not tell an MCP server which one calls. */
const SESSION_TOOLS = /^mcp__chapters__chapters_(continue|fork|rules|segment)$/;

/**
 * @param {string} event
 * @param {Context} context
 * @param {object} [details]
 */
function hook(event, { cwd, hasUI, model, sessionManager, ui }, details) {
  const log = sessionManager.getSessionFile();
  // The user asked for a session that leaves no trace.
  if (!log) return;
  const input = JSON.stringify({
    hook_event_name: event,
    session_id: sessionManager.getSessionId(),
    transcript_path: log,
    model: model?.id,
    context_window: { context_window_size: model?.contextWindow },
    ...details,
  });
  const options = { cwd, input, timeout: TIME_LIMIT_MS, maxBuffer: Infinity };
  const { error, stdout } = spawnSync(PROGRAM, ["hook", "pi"], options);
  /** @type {HookReply} */
  const reply = error
    ? { systemMessage: `git-chapters: the ${event} hook failed: ${error.message}` }
    : JSON.parse(stdout.toString() || "{}");
  if (reply.systemMessage && hasUI) ui.notify(reply.systemMessage, "warning");
  else if (reply.systemMessage) console.error(reply.systemMessage);
  return reply.hookSpecificOutput;
}

/** @param {Pi} pi */
export default function (pi) {
  /**
   * What the user typed after the latest /compact. pi does not log it.
   * @type {string | undefined}
   */
  let custom_instructions;

  /**
   * @param {Context} context
   * @param {object} details
   */
  function start(context, details) {
    const content = hook("SessionStart", context, details)?.additionalContext;
    if (content) pi.sendMessage({ customType: "chapters", content, display: false });
  }

  pi.registerMcpServer("chapters", { command: PROGRAM, args: ["mcp"], exposure: "direct" });
  pi.on("session_start", ({ reason }, context) => {
    start(context, { source: reason === "new" ? "clear" : reason });
  });
  pi.on("before_agent_start", ({ prompt }, context) => {
    hook("UserPromptSubmit", context, { prompt });
  });
  pi.on("tool_call", ({ toolName, input }, { sessionManager }) => {
    if (SESSION_TOOLS.test(toolName)) input.session ||= sessionManager.getSessionId();
  });
  pi.on("tool_result", ({ toolName, input, content, details, parentToolCallId }, context) => {
    // A script that calls a tool needs the whole result.
    if (parentToolCallId) return;
    const call = { tool_name: toolName, tool_input: input, tool_response: { content, details } };
    return hook("PostToolUse", context, call)?.updatedToolOutput;
  });
  pi.on("agent_settled", (_, context) => {
    hook("Stop", context);
  });
  pi.on("session_before_compact", ({ preparation, customInstructions }, context) => {
    custom_instructions = customInstructions;
    const summary = hook("SummaryRequest", context, { custom_instructions })?.additionalContext;
    const { firstKeptEntryId, tokensBefore } = preparation;
    return summary ? { compaction: { summary, firstKeptEntryId, tokensBefore } } : undefined;
  });
  pi.on("session_compact", ({ fromExtension }, context) => {
    if (custom_instructions) pi.appendEntry("chapters-typed", `/compact ${custom_instructions}`);
    if (!fromExtension) start(context, { source: "compact", custom_instructions });
  });
  pi.on("session_shutdown", ({ reason }, context) => {
    hook("SessionEnd", context, { reason: reason === "new" ? "clear" : reason });
  });
}
