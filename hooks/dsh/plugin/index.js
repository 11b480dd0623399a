// Written by `git chapters install`, which overwrites it while this line is here.
//
// Tells `git-chapters hook` what happens in a dsh session, and carries out its replies. Sessions in
// projects that did not run `git chapters install dsh` are left exactly as they are.

import { execFile } from "node:child_process";

/** @import { Agent, Chunk, Context, Outcome } from "../host.d.ts" */
/** @import { HookReply } from "../../hook.d.ts" */

export const name = "git-chapters";
export const inject = ["agents", "commands", "loader", "sessionPersistence", "sessions"];

const TIME_LIMIT_MS = 30_000;

/**
 * @param {Context} ctx
 * @param {{ program: string }} config
 */
export function apply(ctx, { program }) {
  /** @type {Map<string, Session>} */
  const sessions = new Map();

  ctx.on("agent/created", async ({ agent, source }) => {
    const session = new Session(ctx, program, agent);
    const { id, origin } = agent.session.header;
    const event = origin === "subagent" ? "SubagentStart" : "SessionStart";
    if (!(await session.hook(event, { source }))) return;
    sessions.set(id, session);
    agent.ctx.effect(() => async () => {
      sessions.delete(id);
      await session.hook("SessionEnd");
    });
    await session.equip();
  });

  ctx.on("session/event", ({ header }, { type }) => {
    if (type === "turn/end") void sessions.get(header.id)?.hook("Stop");
  });

  ctx.on("tools/post-execute", async (call, result, next) => {
    const decision = await next();
    const session = call.agent && sessions.get(call.agent.session.header.id);
    // A nested call's result goes to a script, not to the model.
    if (!session || call.parent || decision.kind !== "accept" || "value" in decision)
      return decision;
    const reply = await session.hook("PostToolUse", {
      tool_name: call.name,
      tool_input: call.arguments,
      tool_response: decision.content ?? result.content,
      streams: [result.value?.stdout, result.value?.stderr].filter((stream) => stream?.spillPath),
    });
    const content = reply?.hookSpecificOutput?.updatedToolOutput;
    return content ? { ...decision, content } : decision;
  });

  // Answering the request for a summary leaves dsh in charge of when and what to compact.
  ctx.on("llm/stream", (request, next) => {
    const session = request.purpose === "compaction" && sessions.get(request.sessionId ?? "");
    return session ? session.checkpointOr(next) : next();
  });
}

class Session {
  /** @type {Promise<unknown>} */
  #previous = Promise.resolve();

  /**
   * @param {Context} ctx
   * @param {string} program
   * @param {Agent} agent
   */
  constructor(ctx, program, agent) {
    this.ctx = ctx;
    this.program = program;
    this.agent = agent;
    this.header = agent.session.header;
    // Services cannot be looked up any more by the time that dsh ends its sessions.
    this.logs = ctx.sessions;
    this.logPath = ctx.sessionPersistence.locate(this.header)?.path;
  }

  /**
   * Nothing comes back if the project did not opt in, or if the program could not be run.
   * @param {string} event
   * @param {object} [details]
   * @returns {Promise<HookReply | undefined>}
   */
  async hook(event, details) {
    const payload = {
      hook_event_name: event,
      session_id: this.header.id,
      transcript_path: this.logPath,
      cwd: this.header.cwd,
      context_window: { context_window_size: this.agent.session.requestContext()?.contextWindow },
      ...details,
    };
    try {
      const input = JSON.stringify(payload);
      const output = await this.#run(["hook", "dsh", "--if-installed"], input);
      /** @type {HookReply | undefined} */
      const reply = output ? JSON.parse(output) : undefined;
      if (reply?.systemMessage) console.warn(reply.systemMessage);
      return reply;
    } catch (error) {
      console.warn(`git-chapters: the ${event} hook failed: ${error}`);
      return undefined;
    }
  }

  /** Gives this session, and no other, the two commands and the archive's tools. */
  async equip() {
    this.agent.ctx.inject(["commands"], ({ commands }) => {
      for (const verb of ["continue", "fork"]) {
        commands.register({
          name: `chapters-${verb}`,
          description: `Archive this conversation and ${verb} it in a new session`,
          input: { hint: "[handoff note]" },
          handler: ({ rawInput }) => this.#handOff(verb, rawInput.trim()),
        });
      }
    });
    try {
      await this.agent.ctx.plugin(await this.ctx.loader.import("@deepseek-ai/dsh-mcp-client"), {
        serverName: "chapters",
        transport: "stdio",
        command: this.program,
        args: ["mcp"],
        cwd: this.header.cwd,
        env: { DSH_HOME: process.env.DSH_HOME ?? "", DSH_SESSION_ID: this.header.id },
      });
    } catch (error) {
      console.warn(`git-chapters: the archive's tools are not available: ${error}`);
    }
  }

  /**
   * The checkpoint, or else dsh's own summary, which the checkpoint follows if there is one.
   * @param {() => AsyncIterable<Chunk>} summary
   * @returns {AsyncIterable<Chunk>}
   */
  async *checkpointOr(summary) {
    const instead = (await this.hook("SummaryRequest"))?.hookSpecificOutput?.additionalContext;
    if (instead) {
      yield { type: "block-end", index: 0, block: { type: "text", text: instead } };
      yield { type: "finish", reason: { kind: "stop" } };
      return;
    }
    let index = 0;
    for await (const chunk of summary()) {
      if (chunk.type === "block-end") index = chunk.index + 1;
      if (chunk.type === "finish" && chunk.reason.kind === "stop") {
        const reply = await this.hook("SessionStart", { source: "compact" });
        const text = reply?.hookSpecificOutput?.additionalContext;
        if (text) yield { type: "block-end", index, block: { type: "text", text: `\n\n${text}` } };
      }
      yield chunk;
    }
  }

  /**
   * @param {string} verb
   * @param {string} note
   * @returns {Promise<Outcome>}
   */
  async #handOff(verb, note) {
    const { id, cwd } = this.header;
    const options = ["--json", "--fold", "--to=dsh", ...(note ? ["--note-file=-"] : [])];
    /** @type {{ error: { message: string } } | { child: { id: string } }} */
    const result = JSON.parse(await this.#run([verb, ...options, "--", id], note));
    if ("error" in result) return { kind: "error", text: result.error.message };
    const workspace = await this.ctx.get("workspaceRegistry")?.resolveByPath(cwd);
    await workspace?.attachSession(result.child.id);
    return { kind: "success", text: `Started from the notice: ${result.child.id}` };
  }

  /**
   * Runs the program once the log is on disk and the previous run has ended.
   * @param {string[]} args
   * @param {string} input
   * @returns {Promise<string>}
   */
  #run(args, input) {
    const run = async () => {
      await this.logs.flush(this.agent.session);
      const options = { cwd: this.header.cwd, timeout: TIME_LIMIT_MS, maxBuffer: Infinity };
      return new Promise((resolve, reject) => {
        const child = execFile(this.program, args, options, (error, output) =>
          error && !output ? reject(error) : resolve(output),
        );
        // If the program ends without reading, its exit status tells why.
        child.stdin?.on("error", () => {}).end(input);
      });
    };
    const finished = this.#previous.then(run, run);
    this.#previous = finished;
    return finished;
  }
}
