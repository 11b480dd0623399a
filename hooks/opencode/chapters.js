// Written by `git chapters install`, which overwrites it while this line is here.
//
// Gives opencode the archive's tools, and tells `git-chapters hook` what happens in its sessions.

import { spawnSync } from "node:child_process";

/** @import { HookReply } from "../hook.d.ts" */
/** @import { Plugin } from "./host.d.ts" */

const PROGRAM = "git-chapters";
const TIME_LIMIT_MS = 30_000;

/** @type {Plugin} */
export const Chapters = async ({ client, directory }) => {
  /** @type {Set<string>} */
  const sessions = new Set();

  /**
   * Synchronous, because opencode does not wait for its listeners before it exits.
   * @param {string} event
   * @param {string} id
   */
  function hook(event, id) {
    sessions.add(id);
    const input = JSON.stringify({ hook_event_name: event, session_id: id });
    const options = { cwd: directory, input, timeout: TIME_LIMIT_MS };
    const { error, stdout } = spawnSync(PROGRAM, ["hook", "opencode"], options);
    /** @type {HookReply} */
    const reply = error
      ? { systemMessage: `git-chapters: the ${event} hook failed: ${error.message}` }
      : JSON.parse(stdout.toString() || "{}");
    const message = reply.systemMessage;
    if (message) void client.tui.showToast({ body: { message, variant: "warning" } });
  }

  return {
    async config(settings) {
      settings.mcp = { chapters: { type: "local", command: [PROGRAM, "mcp"] }, ...settings.mcp };
    },
    async event({ event: { type, properties } }) {
      if (type === "session.idle") hook("Stop", properties.sessionID);
      if (type === "session.created" && !properties.info?.parentID) {
        hook("SessionStart", properties.sessionID);
      }
    },
    async "experimental.session.compacting"({ sessionID }) {
      hook("PreCompact", sessionID);
    },
    async dispose() {
      for (const id of sessions) hook("SessionEnd", id);
    },
  };
};
