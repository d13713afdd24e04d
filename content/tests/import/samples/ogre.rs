//! Writes Ogre's meshes, skeletons and scripts.

use super::{CORNERS, Files, HALF_ROOT, UVS};

pub const SCRIPT: &str = r#"import * from "base.material"
abstract pass Tinted { diffuse $tint }
abstract material Base // for every flag
{
    technique { pass : Tinted {
        specular 1 1 1 1 20
        texture_unit Bumps { texture bumps_normal.png }
        texture_unit
        {
            texture_alias Skin
            texture nothing.png 2d /* replaced below */
        }
    } }
    technique { pass { diffuse 0 0 1 } }
}
material red : Base
{
    set $tint "1 0 0"
    set_texture_alias Skin skin.png
}
"#;

pub const MESH: &str = r#"<?xml version="1.0"?>
<mesh>
  <sharedgeometry vertexcount="4">
    <vertexbuffer positions="true">
      <vertex><position x="0" y="0" z="1"/></vertex><vertex><position x="1" y="0" z="1"/></vertex>
      <vertex><position x="1" y="2" z="1"/></vertex><vertex><position x="0" y="2" z="1"/></vertex>
    </vertexbuffer>
    <vertexbuffer texture_coords="2">
      <vertex><texcoord u="0" v="1"/><texcoord u="9" v="9"/><colour_diffuse value="1 1 1"/></vertex>
      <vertex><texcoord u="1" v="1"/><texcoord u="9" v="9"/><normal x="0" y="0" z="1"/></vertex>
      <vertex><texcoord u="1" v="0"/><texcoord u="9" v="9"/></vertex>
      <vertex><texcoord u="0" v="0"/><texcoord u="9" v="9"/></vertex>
    </vertexbuffer>
  </sharedgeometry>
  <submeshes>
    <submesh material="red" usesharedvertices="true" operationtype="triangle_fan">
      <faces count="2"><face v1="0" v2="1" v3="2"/><face v1="3"/></faces>
    </submesh>
  </submeshes>
  <skeletonlink name="a.skeleton"/>
  <boneassignments>
    <vertexboneassignment vertexindex="0" boneindex="5"/>
    <vertexboneassignment vertexindex="2" boneindex="1" weight="0.98"/>
    <vertexboneassignment vertexindex="3" boneindex="1" weight="1"/>
  </boneassignments>
  <submeshnames><submeshname name="flag" index="0"/></submeshnames>
  <poses><pose target="mesh" name="lift"><poseoffset index="2" x="0" y="1" z="0"/></pose></poses>
  <animations><animation name="bend" length="1"><tracks><track target="mesh" type="pose"><keyframes>
    <keyframe time="0"/><keyframe time="1"><poseref poseindex="0" influence="1"/></keyframe>
  </keyframes></track></tracks></animation></animations>
</mesh>
"#;

pub const SKELETON: &str = r#"<skeleton>
  <bones>
    <bone id="1" name="tip"><position x="0" y="1" z="1"/><scale factor="1"/></bone>
    <bone id="5" name="root"><rotation angle="0"><axis x="1" y="0" z="0"/></rotation></bone>
  </bones>
  <bonehierarchy><boneparent bone="tip" parent="root"/></bonehierarchy>
  <animations><animation name="bend" length="1"><tracks><track bone="tip"><keyframes>
    <keyframe time="0"><translate x="0" y="0" z="0"/></keyframe>
    <keyframe time="1"><rotate angle="1.5707963"><axis x="1" y="0" z="0"/></rotate></keyframe>
  </keyframes></track></tracks></animation></animations>
</skeleton>
"#;

pub fn xml_flag() -> Files {
    vec![("a.mesh.xml", MESH.into()), ("a.skeleton.xml", SKELETON.into()), ("a.material", SCRIPT.into())]
}

struct Writer {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Writer {
    fn new(version: &str, big_endian: bool) -> Self {
        let mut writer = Self { bytes: Vec::new(), big_endian };
        writer.shorts(&[0x1000]).name(version);
        writer
    }

    fn each<const N: usize>(&mut self, values: impl Iterator<Item = [u8; N]>) -> &mut Self {
        for mut value in values {
            if self.big_endian {
                value.reverse();
            }
            self.bytes.extend(value);
        }
        self
    }

    fn shorts(&mut self, values: &[u16]) -> &mut Self {
        self.each(values.iter().map(|value| value.to_le_bytes()))
    }

    fn longs(&mut self, values: &[u32]) -> &mut Self {
        self.each(values.iter().map(|value| value.to_le_bytes()))
    }

    fn floats(&mut self, values: &[f32]) -> &mut Self {
        self.each(values.iter().map(|value| value.to_le_bytes()))
    }

    fn zeros(&mut self, count: usize) -> &mut Self {
        self.each(std::iter::repeat_n([0], count))
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.each(name.bytes().chain([b'\n']).map(|byte| [byte]))
    }

    /// With a wrong length, as real files have.
    fn chunk(&mut self, id: u16) -> &mut Self {
        self.sized(id, 6)
    }

    fn sized(&mut self, id: u16, length: u32) -> &mut Self {
        self.shorts(&[id]).longs(&[length])
    }
}

pub fn binary_flag(version: &str, big_endian: bool) -> Files {
    let age = ["1.10", "1.20", "1.30", "1.40", "1.41", "1.8", "1.100"]
        .iter()
        .position(|known| *known == version)
        .unwrap();
    let mut mesh = Writer::new(&format!("[MeshSerializer_v{version}]"), big_endian);
    let header = std::mem::take(&mut mesh.bytes);
    mesh.zeros(1);
    mesh.chunk(0x4000).name("red").zeros(1).longs(&[4]).zeros(1).shorts(&[0, 1, 3, 2]);
    mesh.chunk(0x5000).longs(&[4]);
    if age < 2 {
        let uvs = if age == 0 { [0., 0., 1., 0., 1., 1., 0., 1.] } else { UVS };
        mesh.floats(&CORNERS).chunk(0x5300).shorts(&[2]).floats(&uvs);
    } else {
        mesh.chunk(0x5100).chunk(0x5110).shorts(&[0, 2, 1, 0, 0]).chunk(0x5110).shorts(&[1, 37, 7, 0, 0]);
        mesh.chunk(0x5200).shorts(&[0, 12]).chunk(0x5210).floats(&CORNERS);
        // 16-bit floats.
        mesh.chunk(0x5200).shorts(&[1, 4]).chunk(0x5210).shorts(&UVS.map(|uv| uv as u16 * 0x3c00));
    }
    mesh.chunk(0x4010).shorts(&[5]);
    for (vertex, bone) in [(0, 5), (2, 1), (3, 1)] {
        mesh.chunk(0x4100).longs(&[vertex]).shorts(&[bone]).floats(&[0.98]);
    }
    mesh.chunk(0x6000).name("a.skeleton").chunk(0x9000).zeros(28).sized(0xe000, 10).zeros(4);
    mesh.chunk(0xa000).chunk(0xa100).shorts(&[0]).name("flag");
    if age >= 3 {
        let flag = usize::from(age >= 5);
        mesh.chunk(0xb000)
            .chunk(0xb100)
            .zeros(4)
            .longs(&[1, 1])
            .zeros(48)
            .chunk(0xb110)
            .longs(&[0, 0, 1, 1])
            .zeros(25);
        mesh.chunk(0xc000)
            .chunk(0xc100)
            .name("lift")
            .shorts(&[1])
            .zeros(flag)
            .chunk(0xc111)
            .longs(&[2])
            .floats(&[0., 1., 0.]);
        mesh.chunk(0xd000).chunk(0xd100).name("bend").floats(&[1.]).chunk(0xd110).shorts(&[2, 1]);
        mesh.chunk(0xd112).floats(&[0.]).chunk(0xd112).floats(&[1.]).chunk(0xd113).shorts(&[0]).floats(&[1.]);
        mesh.chunk(0xd100).name("grow").floats(&[1.]).chunk(0xd110).shorts(&[1, 1]);
        mesh.chunk(0xd111).floats(&[0.]).zeros(flag).floats(&CORNERS.map(|number| 2.0 * number));
    }
    let body = std::mem::replace(&mut mesh.bytes, header);
    mesh.sized(0x3000, 6 + body.len() as u32).bytes.extend(body);

    let mut skeleton = Writer::new("[Serializer_v1.10]", big_endian);
    skeleton.sized(0x2000, 48).name("tip").shorts(&[1]).floats(&[0., 1., 1., 0., 0., 0., 1., 1., 1., 1.]);
    skeleton.sized(0x2000, 41).name("root").shorts(&[5]).floats(&[0., 0., 0., 0., 0., 0., 1.]);
    skeleton
        .chunk(0x3000)
        .shorts(&[1, 5])
        .chunk(0x4000)
        .name("bend")
        .floats(&[1.])
        .chunk(0x4100)
        .shorts(&[1]);
    skeleton.sized(0x4110, 38).floats(&[0., 0., 0., 0., 1., 0., 0., 0.]);
    skeleton.sized(0x4110, 50).floats(&[1., HALF_ROOT, 0., 0., HALF_ROOT, 0., 0., 0., 1., 1., 1.]);
    vec![("a.mesh", mesh.bytes), ("a.skeleton", skeleton.bytes), ("a.material", SCRIPT.into())]
}
