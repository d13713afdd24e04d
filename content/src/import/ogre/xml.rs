//! `.mesh.xml` and `.skeleton.xml` files, read as a stream of tags with no tree in memory.

use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use tickwork_sim::math::{Quat, Vec2, Vec3};
use tickwork_sim::{Transform, limits};

use super::source::{
    Animation, Bone, BoneTrack, Geometry, MeshFile, Pose, Pull, SkeletonFile, Submesh, VertexKey,
    VertexTrack, last,
};
use crate::Error;
use crate::import::mesh::{self, Topology};
use crate::import::{Result, nodes, words};

struct Tag<'a> {
    offset: usize,
    start: &'a BytesStart<'a>,
    /// The tags that it is inside, outermost first.
    ancestors: &'a [BytesStart<'a>],
}

impl Tag<'_> {
    /// The name of its parent, and its own.
    fn names(&self) -> (&[u8], &[u8]) {
        (self.ancestors.last().map_or(&[], |parent| parent.name().0), self.start.name().0)
    }

    fn is_inside(&self, name: &[u8]) -> bool {
        self.ancestors.iter().any(|ancestor| ancestor.name().0 == name)
    }

    /// What `read` makes of an attribute, if the tag has it.
    fn optional<T>(&self, key: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let Some(attribute) = self.start.try_get_attribute(key).map_err(Error::because)? else {
            return Ok(None);
        };
        // Exporters write a bare ampersand in names, and Ogre takes it.
        let value = (attribute.normalized_value(XmlVersion::Implicit1_0))
            .unwrap_or_else(|_| String::from_utf8_lossy(&attribute.value));
        read(value.trim()).map(Some).map_err(|error| error.within(key))
    }

    fn required<T>(&self, key: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        self.optional(key, read)?.ok_or_else(|| Error::because(format!("the attribute `{key}` is missing")))
    }

    fn text(&self, key: &str) -> Result<String> {
        Ok(self.optional(key, |text| Ok(text.to_owned()))?.unwrap_or_default())
    }

    fn number(&self, key: &str) -> Result<f32> {
        self.required(key, words::finite_number)
    }

    fn index(&self, key: &str) -> Result<usize> {
        self.required(key, index).map(|index| index as usize)
    }

    fn vector(&self, read: fn(&str) -> Result<f32>) -> Result<Vec3> {
        Ok(Vec3::new(self.required("x", read)?, self.required("y", read)?, self.required("z", read)?))
    }

    fn animation<T>(&self) -> Result<Animation<T>> {
        Ok(Animation { name: self.text("name")?, seconds: self.number("length")?, tracks: Vec::new() })
    }

    /// The geometry that a pose or a track changes.
    fn target(&self) -> Result<usize> {
        if self.text("target")? == "submesh" { Ok(self.index("index")?.saturating_add(1)) } else { Ok(0) }
    }
}

fn index(word: &str) -> Result<u32> {
    word.parse().map_err(|_| Error::because(format!("`{word}` is not an index")))
}

/// Gives every opening tag of a document whose root is `root` to `read`.
fn each_tag(text: &str, root: &str, mut read: impl FnMut(&Tag<'_>) -> Result<()>) -> Result<()> {
    let mut reader = Reader::from_str(text);
    let (mut ancestors, mut rooted) = (Vec::new(), false);
    loop {
        let offset = reader.buffer_position() as usize;
        let event = reader.read_event();
        let blame = |error: Error| error.at_span(text, offset..reader.buffer_position() as usize);
        let (start, has_children) =
            match event.map_err(|error| blame(Error::because(format!("this is not valid XML: {error}"))))? {
                Event::Start(start) => (start, true),
                Event::Empty(start) => (start, false),
                Event::End(_) => {
                    ancestors.pop();
                    continue;
                }
                Event::Eof if !ancestors.is_empty() => {
                    return Err(blame(Error::because(format!("the file is cut off before `</{root}>`"))));
                }
                Event::Eof if !rooted => return Err(Error::because(format!("this is not an Ogre {root}"))),
                Event::Eof => return Ok(()),
                _ => continue,
            };
        if ancestors.is_empty() && start.name().0 != root.as_bytes() {
            return Err(blame(Error::because(format!(
                "this is not an Ogre {root}: its root should be `<{root}>`"
            ))));
        }
        if ancestors.len() >= limits::DEPTH {
            return Err(blame(Error::because(nodes::too_deep())));
        }
        rooted = true;
        read(&Tag { offset, start: &start, ancestors: &ancestors }).map_err(blame)?;
        ancestors.extend(has_children.then_some(start));
    }
}

pub(super) fn read_mesh(text: &str) -> Result<MeshFile> {
    let mut file = MeshFile::default();
    // Which vertex of its buffer is open, from 1.
    let mut vertex = 0;
    each_tag(text, "mesh", |tag| {
        match tag.names() {
            (_, b"vertexbuffer") => vertex = 0,
            (b"vertexbuffer", b"vertex") => vertex += 1,
            (b"vertex", _) => attribute(tag, vertex, file.open_geometry(tag.is_inside(b"submesh")))?,
            _ if tag.is_inside(b"poses") || tag.is_inside(b"animations") => vertex_motion(tag, &mut file)?,
            _ => structure(tag, &mut file)?,
        }
        Ok(())
    })?;
    Ok(file)
}

fn structure(tag: &Tag<'_>, file: &mut MeshFile) -> Result<()> {
    let submeshes = &mut file.submeshes;
    match tag.names() {
        (b"submeshes", b"submesh") => {
            let topology = match &*tag.text("operationtype")? {
                "" | "triangle_list" => Some(Topology::List),
                "triangle_strip" => Some(Topology::Strip),
                "triangle_fan" => Some(Topology::Fan),
                "point_list" | "line_list" | "line_strip" => None,
                other => return Err(Error::because(format!("the operation `{other}` is not supported"))),
            };
            submeshes.push(Submesh { topology, ..Submesh::new(tag.offset, tag.text("material")?) });
        }
        (b"submesh", b"geometry") => last(submeshes, "a submesh")?.own = Some(Geometry::default()),
        (b"faces", b"face") => {
            let submesh = last(submeshes, "a submesh")?;
            // In a strip or a fan, each face after the first adds one corner.
            for (corner, key) in ["v1", "v2", "v3"].into_iter().enumerate() {
                if corner == 0 || submesh.topology == Some(Topology::List) {
                    submesh.indices.push(tag.required(key, index)?);
                } else {
                    submesh.indices.extend(tag.optional(key, index)?);
                }
            }
        }
        (b"textures", b"texture") => {
            last(submeshes, "a submesh")?.aliases.push((tag.text("alias")?, tag.text("name")?))
        }
        (_, b"submeshname") => {
            if let Some(submesh) = submeshes.get_mut(tag.index("index")?) {
                submesh.name = tag.text("name")?;
            }
        }
        (_, b"vertexboneassignment") => {
            let weight = tag.optional("weight", words::number)?.unwrap_or(1.0);
            let pull = Pull {
                offset: tag.offset,
                vertex: tag.index("vertexindex")?,
                bone: tag.index("boneindex")?,
                weight,
            };
            file.open_geometry(tag.is_inside(b"submesh")).pulls.push(pull);
        }
        (_, b"skeletonlink") => file.skeleton = Some(tag.text("name")?),
        _ => {}
    }
    Ok(())
}

/// Only the first of each attribute of the `vertex`-th vertex is kept, in whichever buffer it is.
fn attribute(tag: &Tag<'_>, vertex: usize, geometry: &mut Geometry) -> Result<()> {
    match tag.names().1 {
        b"position" if geometry.positions.len() + 1 < vertex => {
            return Err(Error::because("the vertex before this has no position"));
        }
        b"position" if geometry.positions.len() < vertex => {
            geometry.positions.push(tag.vector(words::finite_number)?)
        }
        b"normal" if geometry.normals.len() < vertex => geometry.normals.push(tag.vector(words::number)?),
        b"texcoord" if geometry.uvs.len() < vertex => {
            let v = tag.optional("v", words::number)?.unwrap_or(0.0);
            geometry.uvs.push(Vec2::new(tag.required("u", words::number)?, v));
        }
        b"colour_diffuse" if geometry.colors.len() < vertex => {
            let mut color = [1.0; 4];
            for (channel, word) in color.iter_mut().zip(tag.text("value")?.split_whitespace()) {
                *channel = words::number(word)?;
            }
            geometry.colors.push(mesh::linear_color(color));
        }
        _ => {}
    }
    Ok(())
}

fn vertex_motion(tag: &Tag<'_>, file: &mut MeshFile) -> Result<()> {
    let offset = tag.offset;
    match tag.names().1 {
        b"pose" => file.poses.push(Pose { offset, target: tag.target()?, moves: Vec::new() }),
        b"poseoffset" => last(&mut file.poses, "a pose")?
            .moves
            .push((tag.index("index")?, tag.vector(words::finite_number)?)),
        b"animation" => file.animations.push(tag.animation()?),
        b"track" => last(&mut file.animations, "an animation")?.tracks.push(VertexTrack {
            offset,
            target: tag.target()?,
            keys: Vec::new(),
        }),
        b"keyframe" => {
            file.last_track()?.keys.push(VertexKey { time: tag.number("time")?, ..VertexKey::default() })
        }
        b"position" => file.last_key()?.positions.push(tag.vector(words::finite_number)?),
        b"poseref" => {
            let weight = tag.optional("influence", words::finite_number)?.unwrap_or(1.0);
            file.last_key()?.poses.push((tag.index("poseindex")?, weight));
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn read_skeleton(text: &str) -> Result<SkeletonFile> {
    let mut file = SkeletonFile::default();
    let mut handles = BTreeMap::new();
    let mut angle = 0.0;
    each_tag(text, "skeleton", |tag| {
        let offset = tag.offset;
        let bone = |key| {
            tag.required(key, |name| {
                handles.get(name).copied().ok_or_else(|| Error::because(format!("there is no bone `{name}`")))
            })
        };
        match tag.names().1 {
            b"bone" => {
                let bone = Bone {
                    offset,
                    handle: tag.index("id")?,
                    name: tag.text("name")?,
                    rest: Transform::IDENTITY,
                };
                handles.entry(bone.name.clone()).or_insert(bone.handle);
                file.bones.push(bone);
            }
            b"boneparent" => file.parents.push((offset, bone("bone")?, bone("parent")?)),
            b"animation" => file.animations.push(tag.animation()?),
            b"track" => last(&mut file.animations, "an animation")?.tracks.push(BoneTrack {
                offset,
                bone: bone("bone")?,
                keys: Vec::new(),
            }),
            b"keyframe" => file.last_track()?.keys.push((tag.number("time")?, Transform::IDENTITY)),
            b"animationlink" => {
                file.links.push((
                    tag.text("skeletonName")?,
                    tag.optional("scale", words::finite_number)?.unwrap_or(1.0),
                ));
            }
            _ if tag.is_inside(b"bone") => {
                pose_part(tag, &mut angle, &mut last(&mut file.bones, "a bone")?.rest)?
            }
            _ if tag.is_inside(b"keyframe") => {
                pose_part(tag, &mut angle, &mut last(&mut file.last_track()?.keys, "a keyframe")?.1)?
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(file)
}

/// A rotation is a quaternion, or an `angle` that waits here for the axis inside it.
fn pose_part(tag: &Tag<'_>, angle: &mut f32, pose: &mut Transform) -> Result<()> {
    let optional = |key| tag.optional(key, words::finite_number);
    match tag.names() {
        (_, b"position" | b"translate") => pose.position = tag.vector(words::finite_number)?,
        (_, b"rotation" | b"rotate") => match optional("qw")? {
            Some(w) => {
                pose.rotation = Quat::from_xyzw(tag.number("qx")?, tag.number("qy")?, tag.number("qz")?, w)
            }
            None => *angle = optional("angle")?.unwrap_or(0.0),
        },
        (b"rotation" | b"rotate", b"axis") => {
            // An axis that is not a number is what exporters make of no rotation.
            let axis = tag.vector(words::number)?.try_normalize();
            pose.rotation = axis.map_or(Quat::IDENTITY, |axis| Quat::from_axis_angle(axis, *angle));
        }
        (_, b"quaternion") => {
            pose.rotation = Quat::from_vec4(tag.vector(words::finite_number)?.extend(tag.number("w")?))
        }
        (_, b"scale") => {
            let all = optional("factor")?.unwrap_or(1.0);
            pose.scale =
                Vec3::from([optional("x")?, optional("y")?, optional("z")?].map(|axis| axis.unwrap_or(all)));
        }
        _ => {}
    }
    Ok(())
}
