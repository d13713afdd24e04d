//! What the viewer remembers between runs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tickwork_harness::{OutputFile, OutputKind};

use crate::input::Remapped;

/// How much to spend on the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Graphics {
    /// Fast on a software adapter, and best on any other.
    #[default]
    Auto,
    Best,
    Fast,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Of the window when it is not full screen, in logical pixels.
    pub size: [u32; 2],
    pub fullscreen: bool,
    pub vsync: bool,
    pub graphics: Graphics,
    /// The metre grid on large untextured shapes.
    pub grid: bool,
    /// Degrees for each count of the mouse.
    pub sensitivity: f64,
    pub invert_y: bool,
    /// From 0 to 1.
    pub volume: f64,
    pub keys: Remapped,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: [1280, 720],
            fullscreen: false,
            vsync: true,
            graphics: Graphics::Auto,
            grid: true,
            sensitivity: 0.12,
            invert_y: false,
            volume: 1.0,
            keys: Remapped::new(),
        }
    }
}

impl Settings {
    fn parse(text: &str) -> Result<Self, String> {
        let settings: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        let checks = [
            (
                settings.size.iter().all(|side| (1..=16_384).contains(side)),
                "each side of `size` must be from 1 to 16,384",
            ),
            ((0.001..=10.0).contains(&settings.sensitivity), "`sensitivity` must be from 0.001 to 10"),
            ((0.0..=1.0).contains(&settings.volume), "`volume` must be from 0 to 1"),
        ];
        checks.iter().find(|check| !check.0).map_or(Ok(settings), |check| Err(check.1.into()))
    }
}

/// Where settings are kept, and what it held when it was read.
pub(crate) struct SettingsFile {
    path: PathBuf,
    stored: Settings,
}

impl SettingsFile {
    /// `tickwork/viewer.toml` in the user's configuration folder.
    pub fn usual_path() -> Option<PathBuf> {
        let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let base =
            folder("XDG_CONFIG_HOME").or(folder("APPDATA")).or(folder("HOME").map(|path| path.join(home)));
        Some(base?.join("tickwork").join("viewer.toml"))
    }

    /// A file that does not exist holds the defaults. One with a mistake is an error, and so is never written over.
    pub fn open(path: &Path) -> Result<Self, String> {
        let stored = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Settings::default()),
            read => read.map_err(|error| error.to_string()).and_then(|text| Settings::parse(&text)),
        };
        let stored = stored.map_err(|cause| format!("{}: {}", path.display(), cause.trim_end()))?;
        Ok(Self { path: path.into(), stored })
    }

    pub fn settings(&self) -> Settings {
        self.stored.clone()
    }

    /// Writes the settings if they have changed.
    pub fn save(&self, settings: &Settings) -> Result<(), String> {
        if *settings == self.stored {
            return Ok(());
        }
        let text = toml::to_string(settings).map_err(|error| error.to_string())?;
        if let Some(folder) = self.path.parent() {
            std::fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        }
        OutputFile::write_whole(&self.path, OutputKind::Edited, text.as_bytes())
            .map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Owner;

    #[test]
    fn settings_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/viewer.toml");
        let keys = [(Owner::Player2, [("weapon+".into(), vec!["MouseBack".parse().unwrap()])].into())].into();
        let changed =
            Settings { size: [800, 600], fullscreen: true, vsync: false, keys, ..Settings::default() };
        let file = SettingsFile::open(&path).unwrap();
        file.save(&file.settings()).unwrap();
        assert!(!path.exists());
        file.save(&changed).unwrap();
        assert_eq!(SettingsFile::open(&path).unwrap().settings(), changed);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("vsink = true", "vsink"),
            ("size = [800, 0]", "`size`"),
            ("volume = nan", "`volume`"),
            ("\n[keys.player1]\njump = [\"Spacebar\"]", "line 3"),
        ] {
            assert!(Settings::parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
