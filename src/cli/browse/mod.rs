mod server;

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use self::server::Server;
use super::Ui;
use crate::error::{Result, fail_if_any};
use crate::ops;
use crate::ops::browse::{Pages, Served};
use crate::text::counted;

/// Write the archive as a site to read in a browser, and print its path
///
/// The site opens from disk, with no server and no network. With --serve it can also be searched.
/// Secrets stay redacted in it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  open \"$(git chapters browse)\"\n  git chapters browse --serve\n  \
    git chapters browse 8f3c5e0a:120"
)]
pub struct Browse {
    /// Print the address of this message instead, as `search` or `blame` cites it
    #[arg(value_name = "PATH[:LINE]")]
    place: Option<String>,

    /// Write to this folder, which `forget` will not clear. It must be new, empty, or an earlier
    /// site [default: in the store's cache]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    output: Option<PathBuf>,

    /// Serve it, with search, at a secret address on this machine only, until interrupted
    #[arg(long, conflicts_with = "output")]
    serve: bool,

    /// The port to serve on [default: any free one]
    #[arg(long, requires = "serve")]
    port: Option<u16>,
}

impl Browse {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open_around(self.place.as_deref())?;
        let pages = Pages::of(&cx)?;
        let address = self.place.map(|place| pages.address(&cx, &place)).transpose()?;
        if self.serve {
            let server = Server::bind(self.port.unwrap_or(0))?;
            let url = server.url() + address.as_deref().unwrap_or("index.html");
            ui.console
                .say("Open this in a browser, and keep it to yourself. Ctrl-C stops the server.");
            ui.present(&json!({"url": url}), || format!("{url}\n"))?;
            ui.flush()?;
            server.run(Served::new(cx, pages));
        }
        let site = ops::browse(&cx, &pages, self.output.as_deref())?;
        let url = folder_url(Path::new(&site.path)) + address.as_deref().unwrap_or("index.html");
        let result = json!({"path": site.path, "chapters": site.chapters, "url": url});
        let text = || format!("{}\n", if address.is_some() { &url } else { &site.path });
        if site.failures.is_empty() {
            let chapters = counted(site.chapters, "chapter");
            ui.console.say(&format!("Wrote a site of {chapters}. Open this in a browser:"));
        }
        ui.present(&result, text)?;
        fail_if_any("chapter", "could not be read", &site.failures)
    }
}

/// The address of the folder that holds `file`.
fn folder_url(file: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');
    let folder = file.with_file_name("").display().to_string();
    let folder = folder.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}/", utf8_percent_encode(folder.trim_matches('/'), ESCAPED))
}
