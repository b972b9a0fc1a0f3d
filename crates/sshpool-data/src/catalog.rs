//! From a name or a path to a data set.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use crate::{
    DataConfig, Dataset, Error, PublicSet, Result,
    error::{ensure, invalid},
    generate,
    text::quoted,
};

const TU_URL: &str = "https://www.chrsmrrs.com/graphkerneldatasets";

/// Where data sets are looked up by name.
///
/// Downloads go to a cache: `$SSHPOOL_CACHE_DIR`, or else `sshpool` in the user's cache folder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Catalog {
    /// A folder with `NAME/` or `NAME.zip`. It is never written to.
    pub data_dir: Option<PathBuf>,
    /// Forbids downloads.
    pub offline: bool,
    /// Replaces the address of the TUDataset collection.
    pub base_url: Option<String>,
}

/// What a name or path stands for.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one, and it is matched at once")]
pub enum Source {
    /// A set that is drawn from a fixed seed.
    Generated(Dataset),
    /// A file or folder.
    Path(PathBuf),
}

impl Catalog {
    /// Reads the data set that [`Self::locate`] finds.
    pub fn load(&self, name_or_path: &str, config: &DataConfig) -> Result<Dataset> {
        if let Some(generated) = generate::generate(name_or_path, config) {
            return generated;
        }
        let path = self.find(name_or_path, cache_dir().as_deref())?;
        let mut dataset = Dataset::open(&path, config)?;
        if let Some(public) = PublicSet::find(name_or_path) {
            dataset.name.clone_from(&public.name);
            dataset.warnings.extend(public.difference(&dataset));
        }
        Ok(dataset)
    }

    /// Tries the generated sets, a path, the data folder, the cache, and at last a download.
    pub fn locate(&self, name_or_path: &str) -> Result<Source> {
        match generate::generate(name_or_path, &DataConfig::default()) {
            Some(generated) => generated.map(Source::Generated),
            None => self.find(name_or_path, cache_dir().as_deref()).map(Source::Path),
        }
    }

    pub(crate) fn find(&self, given: &str, cache: Option<&Path>) -> Result<PathBuf> {
        ensure!(!given.trim().is_empty(), "the data set's name is empty");
        let inside = self.data_dir.as_ref().map(|folder| folder.join(given));
        if let Some(path) = [Some(given.into()), inside].into_iter().flatten().find(|p| p.exists())
        {
            return Ok(path);
        }
        let name = PublicSet::find(given).map_or(given, |public| &public.name);
        let folders = self.data_dir.as_deref().into_iter().chain(cache);
        if let Some(path) = folders.filter_map(|folder| look_in(folder, name)).next() {
            return Ok(path);
        }
        // Anything else is a mistyped path, and has no place in an address.
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            let cause = io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
            return Err(Error::file(given)(cause));
        }
        let base = self.base_url.as_deref().unwrap_or(TU_URL).trim_end_matches('/');
        let (url, file) = (format!("{base}/{name}.zip"), format!("{name}.zip"));
        let by_hand = self.data_dir.as_deref().or(cache).unwrap_or(Path::new("")).join(&file);
        let fetched = match cache {
            _ if self.offline => Err("--offline forbids it".to_owned()),
            None => Err("there is no cache folder; set SSHPOOL_CACHE_DIR".to_owned()),
            #[cfg(feature = "download")]
            Some(cache) => crate::download::fetch(&url, &cache.join(file)),
            #[cfg(not(feature = "download"))]
            Some(_) => Err("this build lacks the `download` feature".to_owned()),
        };
        fetched.map_err(|cause| {
            let failure = Error::Download { url, cause, to: by_hand };
            if PublicSet::find(name).is_some() {
                return failure;
            }
            let mut known: Vec<_> = generate::names().collect();
            known.extend(PublicSet::all().iter().map(|public| public.name.as_str()));
            let (name, known) = (quoted(name), known.join(", "));
            invalid!("{name} is no file, folder or known name ({known}), and {failure}")
        })
    }
}

/// `NAME/` or else `NAME.zip` in `folder`; the exact letter case first.
fn look_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut children: Vec<_> = children.map(|child| child.file_name()).collect();
    children.sort();
    let wanted = [name.to_owned(), format!("{name}.zip")];
    let exact = wanted.iter().map(|file| folder.join(file)).find(|path| path.exists());
    exact.or_else(|| {
        let alike =
            children.iter().find(|child| wanted.iter().any(|w| child.eq_ignore_ascii_case(w)));
        alike.map(|child| folder.join(child))
    })
}

fn cache_dir() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("SSHPOOL_CACHE_DIR").or_else(|| {
        let shared = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
        Some(shared.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("sshpool"))
    })
}
