//! A bare repository, served on loopback in each of git's ways, and machines that share it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Sandbox;

/// The project's own remote, which is never contacted.
pub const ORIGIN: &str = "https://forge.invalid/team/app.git";

pub struct Remote {
    /// Its project is the bare repository.
    pub server: Sandbox,
    pub url: String,
}

impl Remote {
    pub fn at_path() -> Self {
        let server = Sandbox::without_git();
        server.git(&["init", "-q", "--bare"]);
        server.git(&["config", "receive.fsckObjects", "true"]);
        server.git(&["config", "http.receivepack", "true"]);
        Self { url: server.project.to_str().unwrap().to_owned(), server }
    }

    pub fn by_daemon() -> Self {
        let remote = Self::at_path();
        let mut daemon = remote.server.command("git");
        daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack"]);
        daemon.arg(format!("--base-path={}", remote.server.root.display()));
        let address = serve(move |stream| {
            let input = OwnedFd::from(stream.try_clone().unwrap());
            daemon.stdin(input).stdout(OwnedFd::from(stream)).status().unwrap();
            daemon.stdin(Stdio::null()).stdout(Stdio::null());
        });
        Self { url: format!("git://{address}/project"), ..remote }
    }

    /// The URL holds no credentials.
    pub fn by_http(user_and_password: &str) -> Self {
        let remote = Self::at_path();
        let mut backend = remote.server.command("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &remote.server.root);
        backend.env("GIT_HTTP_EXPORT_ALL", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let expected = format!("Basic {}", BASE64_STANDARD.encode(user_and_password));
        let address = serve(move |stream| answer(stream, &expected, &mut backend));
        Self { url: format!("http://{address}/project"), ..remote }
    }

    /// A new clone of the project, linked to this remote.
    pub fn machine(&self) -> Sandbox {
        let machine = Sandbox::new();
        machine.git(&["remote", "add", "origin", ORIGIN]);
        machine.ok(&["link", &self.url]);
        machine
    }

    pub fn ref_names(&self) -> Vec<String> {
        let names = self.server.git(&["for-each-ref", "--format=%(refname)"]);
        names.lines().map(str::to_owned).collect()
    }

    /// The content of every object, reachable or not.
    pub fn objects(&self) -> String {
        self.server.git(&["cat-file", "--batch-all-objects", "--batch"])
    }

    /// The same once the server has collected its garbage.
    pub fn objects_after_gc(&self) -> String {
        self.server.git(&["gc", "-q", "--prune=now"]);
        self.objects()
    }
}

impl Sandbox {
    /// Whether `text` is in any object of the store, or any file of the store or its copies.
    pub fn holds(&self, text: &str) -> bool {
        fn below(path: &Path, text: &str) -> bool {
            match fs::read_dir(path) {
                Ok(entries) => entries.flatten().any(|entry| below(&entry.path(), text)),
                Err(_) => memchr::memmem::find(&fs::read(path).unwrap(), text.as_bytes()).is_some(),
            }
        }
        self.objects().contains(text)
            || [".dsh-chapters", ".git/chapters"]
                .iter()
                .any(|top| below(&self.project.join(top), text))
    }

    pub fn shared_refs(&self) -> String {
        self.store_git(&["for-each-ref", "refs/chapters/"])
    }

    #[track_caller]
    pub fn write_script(&self, path: &str, body: &str) -> String {
        use std::os::unix::fs::PermissionsExt;
        let path = self.project.join(self.write(path, format!("#!/bin/sh\n{body}\n")));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

fn serve(mut handle: impl FnMut(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().flatten().for_each(&mut handle));
    address
}

/// One request, passed to git's CGI program.
fn answer(mut stream: TcpStream, authorization: &str, backend: &mut Command) {
    let mut reader = BufReader::new(stream.try_clone().unwrap());
    let head: Vec<String> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or("");
    let mut body = vec![0; header("Content-Length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    if header("Authorization: ") != authorization {
        let refusal = "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n";
        return stream.write_all(refusal.as_bytes()).unwrap();
    }
    let request: Vec<&str> = head[0].split(' ').collect();
    let (path, query) = request[1].split_once('?').unwrap_or((request[1], ""));
    backend.envs([
        ("REQUEST_METHOD", request[0]),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("Content-Type: ")),
        ("HTTP_CONTENT_ENCODING", header("Content-Encoding: ")),
        ("GIT_PROTOCOL", header("Git-Protocol: ")),
    ]);
    let mut child = backend.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&body).unwrap();
    let response = child.wait_with_output().unwrap().stdout;
    stream.write_all(&[b"HTTP/1.0 200 OK\r\n", &response[..]].concat()).unwrap();
}
