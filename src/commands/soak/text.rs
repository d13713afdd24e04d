//! A case as the files that a person would write. The soak plays those, so what it prints is what it played.

use std::fmt::Write;

use tickwork_content::{Found, Resources, Scene};
use tickwork_sim::math::{Quat, Vec3, rotation};

/// A scene file, and the meshes that it names.
#[derive(Clone, Debug, Default)]
pub(super) struct Files {
    pub scene: String,
    pub meshes: Vec<(String, String)>,
}

impl Files {
    pub fn line(&mut self, line: std::fmt::Arguments<'_>) {
        _ = writeln!(self.scene, "{line}");
    }

    /// Starts an object.
    pub fn object(&mut self, name: &str, position: Vec3, degrees: Vec3) {
        self.line(format_args!(
            "\n[[object]]\nname = \"{name}\"\nposition = {}\nrotation = {}",
            list(position),
            list(degrees)
        ));
    }

    /// Adds an OBJ file of these triangles, and returns its name in quotes.
    pub fn mesh(&mut self, name: &str, triangles: &[[Vec3; 3]]) -> String {
        let mut text = String::new();
        for corners in triangles {
            corners.iter().for_each(|corner| _ = writeln!(text, "v {} {} {}", corner.x, corner.y, corner.z));
            text += "f -3 -2 -1\n";
        }
        self.meshes.push((format!("{name}.obj"), text));
        format!("\"{name}.obj\"")
    }

    pub fn append(&mut self, more: &Self) {
        self.scene += &more.scene;
        self.meshes.extend_from_slice(&more.meshes);
    }

    pub fn load(&self) -> Result<Scene, tickwork_content::Error> {
        let mut resources = Resources::new();
        self.meshes.iter().for_each(|(name, text)| resources.add_file(name, text.clone().into_bytes()));
        Scene::load(&Found::in_memory("soak.toml", self.scene.clone().into_bytes()), &resources)
    }
}

pub(super) fn list(vector: Vec3) -> String {
    format!("[{:?}, {:?}, {:?}]", vector.x, vector.y, vector.z)
}

/// Text in quotes, whatever it holds.
pub(super) fn quoted(text: &str) -> String {
    let escaped = |it: char| {
        if it.is_control() || it == '"' || it == '\\' {
            format!("\\u{:04X}", u32::from(it))
        } else {
            it.to_string()
        }
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// The rotation that a scene file means by these degrees.
pub(super) fn turn(degrees: Vec3) -> Quat {
    rotation(degrees.x.to_radians(), degrees.y.to_radians(), degrees.z.to_radians())
}
