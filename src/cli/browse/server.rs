//! Answers a browser on this machine, and nobody else.
//!
//! Any user or site can reach a loopback port, so every path begins with a random key. It is not a
//! cookie, because a browser would send that to every other port too.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::browse::POLICY;
use crate::chapter::names;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::browse::Served;
use crate::search::{Filter, Request};
use crate::text::hex;

const LONGEST_HEAD: usize = 64 << 10;
const TIMEOUT: Duration = Duration::from_secs(10);
const HITS: usize = 20;
const MOST_HITS: usize = 2000;
const TEXT: &str = "text/plain; charset=utf-8";
const HTML: &str = "text/html; charset=utf-8";

pub struct Server {
    listener: TcpListener,
    port: u16,
    key: String,
}

struct Response {
    status: &'static str,
    media_type: &'static str,
    body: Vec<u8>,
}

impl Server {
    pub fn bind(port: u16) -> Result<Self> {
        let bind = || -> io::Result<Self> {
            let (listener, mut key) = (TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, [0; 16]);
            getrandom::fill(&mut key).map_err(|cause| io::Error::other(cause.to_string()))?;
            Ok(Self { port: listener.local_addr()?.port(), listener, key: hex(&key) })
        };
        bind().map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot serve on port {port}: {cause}"))
                .with_hint("give another --port, or leave out --serve")
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.key)
    }

    pub fn run(&self, site: Served) -> ! {
        let site = &Mutex::new(site);
        thread::scope(|scope| {
            loop {
                // A browser opens connections that it may never use, so each has its own thread.
                match self.listener.accept() {
                    Ok((stream, _)) => {
                        let converse = move || self.converse(stream, site);
                        thread::Builder::new().spawn_scoped(scope, converse).ok();
                    }
                    Err(_) => thread::sleep(Duration::from_millis(50)),
                }
            }
        })
    }

    fn converse(&self, mut stream: TcpStream, site: &Mutex<Served>) -> io::Result<()> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let Response { status, media_type, body } = match self.read_target(&mut stream)? {
            Some(target) => {
                answer(&target, &mut site.lock().unwrap_or_else(PoisonError::into_inner))
            }
            None => {
                Response::text("403 Forbidden", "Use the address that `browse --serve` printed.")
            }
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\nContent-Length: {}\r\n\
             Content-Security-Policy: {POLICY}; frame-ancestors 'none'\r\n\
             Cross-Origin-Resource-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\n\
             Referrer-Policy: no-referrer\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.into_bytes(), body].concat())
    }

    /// What follows the key in the address that is asked for. `None` for a request to refuse.
    fn read_target(&self, stream: &mut TcpStream) -> io::Result<Option<String>> {
        let (mut head, mut length) = (vec![0; LONGEST_HEAD], 0);
        loop {
            let count = stream.read(&mut head[length..])?;
            length += count;
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&head[..length]) {
                Ok(httparse::Status::Complete(_)) => return Ok(self.admit(&request)),
                Ok(httparse::Status::Partial) if count > 0 => {}
                _ => return Ok(None),
            }
        }
    }

    fn admit(&self, request: &httparse::Request) -> Option<String> {
        let host = request.headers.iter().find(|it| it.name.eq_ignore_ascii_case("host"))?;
        // Another name is a site that has pointed itself here. The port may be a tunnel's.
        let is_local =
            matches!(host.value.split(|b| *b == b':').next()?, b"127.0.0.1" | b"localhost");
        let (key, target) = request.path?.strip_prefix('/')?.split_once('/')?;
        // Comparing hashes takes no longer for a guess that is partly right.
        let has_key = names::sha256(key) == names::sha256(&self.key);
        (request.method? == "GET" && is_local && has_key).then(|| target.to_owned())
    }
}

fn answer(target: &str, site: &mut Served) -> Response {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = if path.is_empty() { "index.html" } else { path };
    let file = match path {
        "pages/search.html" => site.search(&search_request(query)).map(Some),
        _ => site.file(path),
    };
    let media_type = match path.rsplit('.').next().unwrap_or_default() {
        "html" => HTML,
        "css" => "text/css",
        "txt" => TEXT,
        extension => names::media_type_of(extension),
    };
    match file {
        Ok(Some(body)) => Response { status: "200 OK", media_type, body },
        Ok(None) => Response::text("404 Not Found", "The archive has no such page."),
        Err(error) => Response::text("500 Internal Server Error", &error.in_full()),
    }
}

fn search_request(query: &str) -> Request {
    let field = |wanted: &str| {
        let mut fields = form_urlencoded::parse(query.as_bytes());
        fields.find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
    };
    let limit = field("limit").and_then(|limit| limit.parse().ok()).unwrap_or(HITS);
    Request {
        query: field("q").unwrap_or_default(),
        regex: field("regex").is_some(),
        filter: Filter { prompts: field("prompts").is_some(), ..Filter::default() },
        limit: limit.clamp(1, MOST_HITS),
    }
}

impl Response {
    fn text(status: &'static str, text: &str) -> Self {
        Self { status, media_type: TEXT, body: text.into() }
    }
}
