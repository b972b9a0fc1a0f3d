//! From a name or a path to a data set.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use crate::{
    DataConfig, Dataset, DatasetBuilder, Error, PublicSet, Result,
    error::{ensure, invalid},
    generate, read,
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
    /// Hears of a download before it begins, every few seconds while it runs, and at its end.
    pub on_download: Option<fn(&Download)>,
}

/// How far a download has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The address.
    pub url: &'a str,
    /// Where the file will be kept.
    pub target: &'a Path,
    /// The bytes so far; 0 only before it begins.
    pub received: u64,
    /// The bytes in all, once the server has said so.
    pub length: Option<u64>,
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

impl Dataset {
    /// Reads what `--dataset` takes: a file or folder in any known format, or a name such as
    /// `MUTAG`, which [`Catalog::from_environment`] looks up.
    ///
    /// ```
    /// let graphs = sshpool_data::Dataset::read("builtin")?;
    /// assert_eq!(graphs.classes().len(), 2);
    /// # Ok::<(), sshpool_data::Error>(())
    /// ```
    pub fn read(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let (path, config) = (name_or_path.as_ref(), &DataConfig::default());
        match path.to_str() {
            Some(name) => Catalog::from_environment().load(name, config),
            None => Self::open(path, config),
        }
    }

    /// Reads a file, folder or zip in any of the known formats.
    pub fn open(path: &Path, config: &DataConfig) -> Result<Self> {
        read::read(path, DatasetBuilder::with_config(read::name_of(path), config))
    }
}

impl Catalog {
    /// Looks in `$SSHPOOL_DATA_DIR`, and downloads from `$SSHPOOL_TU_URL`, where those are set.
    pub fn from_environment() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        Self {
            data_dir: variable("SSHPOOL_DATA_DIR").map(PathBuf::from),
            offline: false,
            base_url: variable("SSHPOOL_TU_URL").and_then(|url| url.into_string().ok()),
            on_download: None,
        }
    }

    /// The [`Dataset::name`] that [`Self::load`] will give, but perhaps for its letter case.
    pub fn name_of(&self, name_or_path: &str) -> String {
        match PublicSet::find(name_or_path) {
            Some(public) => public.name.clone(),
            None if generate::names().any(|name| name.eq_ignore_ascii_case(name_or_path)) => {
                name_or_path.into()
            }
            None => {
                let path = self.existing(name_or_path).unwrap_or_else(|| name_or_path.into());
                read::name_of(&path)
            }
        }
    }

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

    /// `given` as a path, from the working folder or else from the data folder.
    fn existing(&self, given: &str) -> Option<PathBuf> {
        if given == read::pipe::STDIN {
            return Some(given.into());
        }
        let inside = self.data_dir.as_ref().map(|folder| folder.join(given));
        [Some(given.into()), inside].into_iter().flatten().find(|path| path.exists())
    }

    pub(crate) fn find(&self, given: &str, cache: Option<&Path>) -> Result<PathBuf> {
        ensure!(!given.trim().is_empty(), "the data set's name is empty");
        if let Some(path) = self.existing(given) {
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
            Some(cache) => {
                let patience = crate::download::PATIENCE;
                crate::download::fetch(&url, &cache.join(file), patience, self.on_download)
            }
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
