// A scratch project with an archive, the program to run in it, and the browsers.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

const TOP = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = resolve(TOP, process.env.CARGO_TARGET_DIR ?? "target", "debug/git-chapters");

export class Project {
  /** Archives `messages` under the git identity `name`. */
  constructor(name, messages) {
    this.home = mkdtempSync(join(tmpdir(), "chapters é #"));
    this.folder = join(this.home, "shop");
    mkdirSync(this.folder);
    writeFileSync(join(this.home, ".gitconfig"), `[user]\nname = ${name}\nemail = a@example.com\n`);
    writeFileSync(join(this.folder, "log.json"), JSON.stringify({ id: '<i>"../id', messages }));
    this.options = { cwd: this.folder, env: { HOME: this.home, PATH: process.env.PATH } };
    this.run("archive", "log.json");
  }

  run(...words) {
    return JSON.parse(
      execFileSync(PROGRAM, ["--json", ...words], { ...this.options, stdio: "pipe" }),
    );
  }

  /** Starts `browse --serve`, and gives the address of its front page. */
  async serve() {
    this.server = spawn(PROGRAM, ["--json", "browse", "--serve"], this.options);
    const [line] = await once(this.server.stdout, "data", { signal: AbortSignal.timeout(60_000) });
    return JSON.parse(line).url;
  }

  remove() {
    this.server?.kill();
    rmSync(this.home, { recursive: true });
  }
}

/** Serves `folder` as the simplest servers do, naming no encoding, and notes each request. */
export async function plainServer(folder) {
  const types = { ".html": "text/html", ".css": "text/css", ".txt": "text/plain" };
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const file = folder && join(folder, request.url);
    if (!file || !existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": types[extname(file)] ?? "image/png" });
    response.end(readFileSync(file));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

function find(variable, ...names) {
  const folders = process.env.PATH.split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? paths.find(existsSync);
  if (!path) throw new Error(`install ${names[0]}, or name it in ${variable}`);
  return path;
}

/** Each starts a browser that resolves no name, and so reaches only this machine. */
export const BROWSERS = {
  Chromium: (home) =>
    puppeteer.launch({
      executablePath: find("CHROMIUM", "chromium", "google-chrome"),
      env: { HOME: home, PATH: process.env.PATH },
      timeout: 120_000,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    }),
  Firefox: (home) =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: find("FIREFOX", "firefox-esr", "firefox"),
      env: { HOME: home, PATH: process.env.PATH },
      timeout: 120_000,
      extraPrefsFirefox: { "network.dns.disabled": true },
    }),
};
