//! Fetching a public data set into the cache.

use std::{
    error::Error,
    fs,
    io::{self, Read},
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{error::invalid, limits, write_atomically};

/// Saves `url` as `target`, but only once it is complete and unpacks.
pub(crate) fn fetch(url: &str, target: &Path) -> Result<PathBuf, String> {
    try_fetch(url, target).map(|()| target.to_owned()).map_err(|cause| cause.to_string())
}

fn try_fetch(url: &str, target: &Path) -> Result<(), Box<dyn Error>> {
    let mut config = ureq::Agent::config_builder()
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    // A proxy from the environment cannot reach a mirror on this machine.
    let address: ureq::http::Uri = url.parse()?;
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        config = config.proxy(None);
    }
    let mut response = config.build().new_agent().get(address).call()?;
    let mut body = response.body_mut().with_config().limit(limits::UNPACKED.most).reader();

    let cache = target.parent().ok_or("the cache has no folder")?;
    let draft = fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache));
    let draft = draft.map_err(crate::Error::file(cache))?;
    let file = draft.path().join("download");
    write_atomically(&file, false, |out| io::copy(&mut body, out).map(drop))
        .and_then(|()| check(&file))
        .map_err(|error| error.to_string().replace(&file.display().to_string(), "the download"))?;
    Ok(fs::rename(file, target).map_err(crate::Error::file(target))?)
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
