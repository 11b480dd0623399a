// Written by `git chapters install`, which overwrites it while this line is here.
//
// Answers Claude Code's compactions with the checkpoint, so that no model writes a summary. Without
// a checkpoint the summary is written as usual, and the SessionStart hook follows it.

/** @import { HookReply } from "../../../hook.d.ts" */
/** @import { Engine, Message, On } from "../../host.d.ts" */

const PROGRAM = "git-chapters";

/** About a tenth of the window, in characters for each of its tokens. */
const MOST_KEPT = 0.3;

/** Enough messages to reach back past typed commands to the last reply. */
const RECENT = 50;

/** @param {On} on */
export function register(on) {
  let replaced = false;
  let canReplace = false;
  /**
   * What the user typed after the latest /compact, for the checkpoint that follows the summary.
   * @type {string | undefined}
   */
  let custom_instructions;

  on("session.compact", async ($, event, next) => {
    // A checkpoint is the main conversation's, and words after /compact are meant for a summary.
    if (event.agentId) return next(event);
    const { window } = (await $.session.usage()).context;
    if (event.trigger === "precompute") {
      canReplace ||= Boolean(await checkpoint($, window, false));
      return canReplace ? { skip: "git-chapters needs no summary" } : next(event);
    }
    custom_instructions = event.instructions;
    const isAutomatic = event.trigger === "auto";
    const kept = isAutomatic ? unanswered(event.messages, window * MOST_KEPT) : [];
    const needsPrompt = isAutomatic && kept.length === 0;
    const text = event.instructions ? undefined : await checkpoint($, window, needsPrompt);
    [replaced, canReplace] = [Boolean(text), false];
    if (!text) return next(event);
    return { messages: [{ role: "user", text, toolUses: [] }, ...kept] };
  });

  on("classic.SessionStart", (_$, event, next) => {
    if (event.source !== "compact" || event.agent_id) return next(event);
    if (replaced) return next({ ...event, checkpoint_given: true });
    return next(custom_instructions ? { ...event, custom_instructions } : event);
  });
}

/**
 * Nothing comes back if the settings want the summary, or if the checkpoint failed.
 * @param {Engine} $
 * @param {number} window
 * @param {boolean} needsPrompt Whether what was typed last must be in the log first. `/compact`
 * itself is logged only afterwards.
 */
async function checkpoint($, window, needsPrompt) {
  try {
    const last = (await $.session.messages({ last: RECENT })).findLast(
      ({ role, toolResults }) => needsPrompt || role === "assistant" || toolResults?.length,
    );
    const stdin = JSON.stringify({
      hook_event_name: "SummaryRequest",
      session_id: await $.session.id(),
      cwd: await $.session.root(),
      context_window: { context_window_size: window },
      last_uuid: last?.uuid,
    });
    const { stdout } = await $.process.run([PROGRAM, "hook", "claude-code"], { stdin });
    /** @type {HookReply} */
    const reply = JSON.parse(stdout || "{}");
    if (reply.systemMessage) $.ui.log(reply.systemMessage);
    return reply.hookSpecificOutput?.additionalContext;
  } catch (error) {
    $.ui.log(`git-chapters: there is no checkpoint: ${error}`);
    return undefined;
  }
}

/**
 * What the model has not seen yet: a prompt, or results with the calls that they answer. If that
 * is too long, the checkpoint says where it is archived.
 * @param {readonly Message[]} messages
 * @param {number} most
 */
function unanswered(messages, most) {
  let start = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  if (messages.slice(start).some(({ toolResults }) => toolResults?.length)) {
    while (messages[start - 1]?.role === "assistant") start -= 1;
  }
  const kept = messages.slice(start);
  const texts = kept.flatMap(({ text, toolUses, toolResults = [] }) => [
    text,
    ...toolUses.map(({ input }) => JSON.stringify(input)),
    ...toolResults.map((result) => result.text),
  ]);
  return texts.join("").length <= most ? kept : [];
}
