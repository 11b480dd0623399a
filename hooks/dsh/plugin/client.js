// Written by `git chapters install`, which overwrites it while this line is here.
//
// The plugin's half in dsh's web page: two buttons that run its commands and open the new session.

/** @import { Page } from "../host.d.ts" */

window.__ModuleLoader__.load({
  id: "dsh-chapters",
  factory(use) {
    const { createElement, useEffect, useState } = use("react");
    const { Button } = use("@deepseek-ai/dsh-client-ui-primitives");
    const SLOT = "conversation.session.header.utilities";
    const LABELS = new Map([
      ["chapters-continue", "Continue with chapters"],
      ["chapters-fork", "Fork with chapters"],
    ]);

    /** @param {Page} page */
    function apply(page) {
      /** @param {import("../host.d.ts").Outcome | undefined} outcome */
      async function open(outcome) {
        // dsh shows a failure in the conversation by itself.
        if (outcome?.kind !== "success") return;
        await page.sessions.refresh();
        page.uiWorkspace.openSession(outcome.text.slice(outcome.text.lastIndexOf(" ") + 1));
      }

      /** @param {{ sessionId: string }} props */
      function Buttons({ sessionId }) {
        // A session has the commands only if its project opted in.
        const [offered, setOffered] = useState("");
        const [busy, setBusy] = useState(false);
        useEffect(() => {
          void page.remote.commands.list(sessionId).then(({ value }) => {
            if (value?.some(({ name }) => LABELS.has(name))) setOffered(sessionId);
          });
        }, [sessionId]);

        /** @param {string} command */
        async function run(command) {
          setBusy(true);
          try {
            const { value } = await page.remote.commands.execute(sessionId, `/${command}`, []);
            await open(value?.result);
          } finally {
            setBusy(false);
          }
        }

        if (offered !== sessionId) return null;
        return [...LABELS].map(([key, label]) =>
          createElement(
            Button,
            { key, size: "sm", disabled: busy, onClick: () => run(key) },
            label,
          ),
        );
      }

      page.slots.inject(SLOT, () => page.slots.register({ name: SLOT, id: "chapters" }, Buttons));
      page.on("command/executed", (_sessionId, command, outcome) => {
        if (LABELS.has(command)) void open(outcome);
      });
    }

    return { apply, inject: ["slots", "sessions", "uiWorkspace", "remote", "remote.commands"] };
  },
});
