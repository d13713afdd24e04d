//! Turns a run into chunks.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwork_sim::{Content, EventKind, InputFrame, Sim, value};

use super::RecordOptions;
use crate::error::{FileError, Result};
use crate::format::chunk::{Packer, Tag};
use crate::format::ticks::{self, Happening, Step};
use crate::format::{self, Fault, Header, Keyframe, Level, Notes, encode};
use crate::output::{OutputFile, OutputKind, way_from};
use crate::probe::Probe;

/// Seconds between keyframes of a small state, and of a large one. Longer: seeking is slower, and a divergence
/// has spread further before its values are seen. The second is a multiple of the first, so that any two
/// recordings share some keyframe ticks.
const KEYFRAME_SECONDS: [u64; 2] = [2, 10];
/// Bytes in a keyframe that counts as small.
const SMALL_KEYFRAME: usize = 3072;

pub(super) struct Tape {
    pub packer: Packer,
    pub options: RecordOptions,
    probe: Probe,
    pub rate: u64,
    pub first: u64,
    pub tick: u64,
    steps: Vec<Step>,
    content: Arc<Content>,
    /// The key of each scene that is stored already, by its look hash.
    keys: BTreeMap<u64, u64>,
    last_keyframe: u64,
    keyframe_every: u64,
    /// The last step failed, so the sim's state may be half a tick.
    faulted: bool,
}

impl Tape {
    pub fn start(sim: &Sim, options: RecordOptions, path: &Path, is_save: bool) -> Result<Self> {
        let (fingerprint, tick, rate) = (sim.fingerprint(), sim.tick(), sim.content().settings().tick_rate);
        let way = |folder: &Option<PathBuf>| folder.as_ref().map(|folder| way_from(path, folder));
        if let Some(store) = &options.content_store {
            std::fs::create_dir_all(store).map_err(|error| FileError::from(error).at(store.as_path()))?;
        }
        let (assets, content_store) = (way(&options.assets), way(&options.content_store));
        let header = Header {
            is_save,
            rules: fingerprint.rules,
            game: &fingerprint.game,
            game_rules: fingerprint.game_rules,
            tick_rate: rate,
            full: options.full,
            fresh: !is_save && sim.restarted().is_ok_and(|fresh| fresh.checksum() == sim.checksum()),
            seed: options.seed,
            assets: assets.as_deref().unwrap_or_default(),
            content_store: content_store.as_deref(),
            layout: &value::to_bytes(sim.layout())?,
        };
        // A later level has a file of its own.
        let file =
            options.scene_file.as_deref().filter(|_| sim.world().level().is_none()).and_then(Path::file_name);
        let notes =
            Notes { scene_file: file.map(|name| name.to_string_lossy().into_owned()), event_details: true };
        let header = [encode(&header), value::to_bytes(&notes)?].concat();
        let mut tape = Self {
            packer: Packer::new(),
            options,
            probe: Probe::new(sim, sim.layout()),
            rate: rate.into(),
            first: tick,
            tick,
            steps: Vec::new(),
            content: Arc::clone(sim.content()),
            keys: BTreeMap::new(),
            last_keyframe: tick,
            keyframe_every: 1,
            faulted: false,
        };
        tape.packer.push(Tag::Header, tick, &header)?;
        tape.level(sim)?;
        tape.keyframe(sim)?;
        Ok(tape)
    }

    pub fn step(&mut self, sim: &Sim, input: InputFrame) -> Result {
        self.expect(sim, self.tick.saturating_add(1))?;
        (self.tick, self.faulted) = (sim.tick(), false);
        self.notice_level(sim)?;
        let events = sim.events().iter().map(|event| Happening::of(sim, event)).collect();
        self.steps.push(Step { tick: self.tick, input, sums: self.probe.sums(sim), events });
        if self.tick.is_multiple_of(self.keyframe_every) { self.keyframe(sim) } else { Ok(()) }
    }

    fn expect(&self, sim: &Sim, tick: u64) -> Result {
        if sim.tick() == tick {
            return Ok(());
        }
        let found = sim.tick();
        Err(FileError::refused(format_args!(
            "the sim is at tick {found}, and the recorder expected {tick}: record each confirmed step once"
        )))
    }

    pub fn fault(&mut self, sim: &Sim, input: &InputFrame, error: &tickwork_sim::Error) -> Result {
        // A failed sim repeats its error on every later step. The first input is the one that matters.
        if self.faulted && sim.tick() != self.tick {
            return Ok(());
        }
        self.pack_steps()?;
        if sim.tick() == self.tick.saturating_add(1) {
            self.notice_level(sim)?;
        }
        let [inputs, commands] = ticks::encode_frames([input].into_iter())?;
        let fault = Fault { message: &error.to_string(), inputs: &inputs, commands: &commands };
        self.faulted = true;
        self.packer.push(Tag::Fault, self.tick, &encode(&fault)).map(drop)
    }

    pub fn end(&mut self, sim: &Sim) -> Result {
        self.pack_steps()?;
        // After a failed step, or a rollback that was never recorded, the last state is gone.
        if self.last_keyframe != self.tick && sim.tick() == self.tick {
            self.keyframe(sim)?;
        }
        self.packer.push(Tag::End, self.tick, &[]).map(drop)
    }

    pub fn pack_steps(&mut self) -> Result {
        if !self.steps.is_empty() {
            self.packer.push(Tag::Ticks, self.tick, &ticks::encode_steps(&self.steps)?)?;
            self.steps.clear();
        }
        Ok(())
    }

    fn keyframe(&mut self, sim: &Sim) -> Result {
        self.pack_steps()?;
        let (state, digest) = (sim.dump_bytes()?, self.probe.digest(sim));
        let keyframe = Keyframe {
            checksum: sim.checksum(),
            digest,
            columns: self.probe.columns(sim).to_vec(),
            state: &state,
        };
        let body = encode(&keyframe);
        drop(state);
        let size = self.packer.push(Tag::Keyframe, self.tick, &body)?;
        let seconds = KEYFRAME_SECONDS[usize::from(size > SMALL_KEYFRAME)];
        (self.last_keyframe, self.keyframe_every) =
            (self.tick, if self.options.full { 1 } else { seconds * self.rate });
        Ok(())
    }

    fn notice_level(&mut self, sim: &Sim) -> Result {
        let began = sim.events().first().is_some_and(|event| event.kind == EventKind::Level);
        if began || !Arc::ptr_eq(&self.content, sim.content()) { self.level(sim) } else { Ok(()) }
    }

    fn level(&mut self, sim: &Sim) -> Result {
        self.content = Arc::clone(sim.content());
        let key = match self.keys.get(&self.content.look_hash()) {
            Some(&key) => key,
            None => self.store_content()?,
        };
        let level = Level { name: sim.world().level(), key, content_hash: self.content.hash() };
        self.packer.push(Tag::Level, sim.tick(), &encode(&level)).map(drop)
    }

    fn store_content(&mut self) -> Result<u64> {
        let scene = value::to_bytes(self.content.scene())?;
        let key = xxhash_rust::xxh3::xxh3_64(&scene);
        self.keys.insert(self.content.look_hash(), key);
        let Some(store) = &self.options.content_store else {
            return self.packer.push(Tag::Content, key, &scene).map(|_| key);
        };
        let (path, mut packer) = (store.join(format::content_file(key)), Packer::new());
        packer.push(Tag::Content, key, &scene)?;
        if std::fs::read(&path).is_ok_and(|there| there == packer.pending) {
            return Ok(key);
        }
        match OutputFile::write_whole(&path, OutputKind::Scene, &packer.pending) {
            // Whoever has it open is writing the same bytes.
            Err(error) if error.kind() != io::ErrorKind::ResourceBusy => {
                Err(FileError::from(error).at(path.as_path()))
            }
            _ => Ok(key),
        }
    }
}
