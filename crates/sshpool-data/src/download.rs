//! Fetching a public data set into the cache.

use std::{
    env,
    error::Error,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use ureq::{
    Body,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use crate::{Download, drafts, error::invalid, limits, proxy, write_atomically};

/// How long a server may send nothing.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const BETWEEN_REPORTS: Duration = Duration::from_secs(2);

/// Saves `url` as `target`, but only once it is complete and unpacks.
pub(crate) fn fetch(
    url: &str,
    target: &Path,
    patience: Duration,
    report: Option<fn(&Download)>,
) -> Result<PathBuf, String> {
    let (download, report) =
        (Download { url, target, received: 0, length: None }, report.unwrap_or(|_| {}));
    let fetched = request(download, patience, report).and_then(|body| save(body, download, report));
    fetched.map(|()| target.to_owned()).map_err(|cause| cause.to_string())
}

fn request(
    download: Download,
    patience: Duration,
    report: fn(&Download),
) -> Result<Body, Box<dyn Error>> {
    let address: Uri = download.url.parse()?;
    let (variable, proxy) = proxy::choose(&address, |name| env::var(name).ok())?.unzip();
    let config = ureq::Agent::config_builder()
        .timeout_connect(Some(patience / 3))
        .timeout_resolve(Some(patience))
        .timeout_per_read(Some(patience))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .proxy(proxy);
    report(&download);
    match (config.build().new_agent().get(address).call(), variable) {
        (Err(cause), Some(variable)) => Err(format!("{cause}, by the proxy in {variable}").into()),
        (response, _) => Ok(response?.into_body()),
    }
}

fn save(body: Body, download: Download, report: fn(&Download)) -> Result<(), Box<dyn Error>> {
    let cache = download.target.parent().ok_or("the cache has no folder")?;
    let draft = drafts::folder_in(cache).map_err(crate::Error::file(cache))?;
    let file = draft.path().join("download");
    write_atomically(&file, false, |out| copy(body, out, download, report))
        .and_then(|()| check(&file))
        .map_err(|error| error.to_string().replace(&file.display().to_string(), "the download"))?;
    Ok(fs::rename(file, download.target).map_err(crate::Error::file(download.target))?)
}

fn copy(
    body: Body,
    out: &mut dyn Write,
    mut download: Download,
    report: fn(&Download),
) -> io::Result<()> {
    download.length = body.content_length();
    let mut body = body.into_with_config().limit(limits::UNPACKED.most).reader();
    let mut last_report = Instant::now();
    loop {
        let count = io::copy(&mut body.by_ref().take(16 << 10), out)?;
        download.received += count;
        if download.received > 0 && (count == 0 || last_report.elapsed() >= BETWEEN_REPORTS) {
            report(&download);
            last_report = Instant::now();
        }
        if count == 0 {
            return Ok(());
        }
    }
}

/// Unpacking checks the zip's sums, and catches an error page sent in its place.
fn check(file: &Path) -> crate::Result<()> {
    let unpack = || -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(fs::File::open(file)?)?;
        for index in 0..archive.len() {
            io::copy(&mut archive.by_index(index)?.take(limits::UNPACKED.most), &mut io::sink())?;
        }
        Ok(())
    };
    unpack().map_err(|cause| invalid!("what came is not a complete zip ({cause})"))
}
