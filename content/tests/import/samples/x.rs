//! Writes DirectX `.x`.

pub const FLAG: &str = r#"xof 0303txt 0032
template Unknown { <3cf169ce-ff7c-44ab-93c0-f78f62d172e2> DWORD count; }
AnimTicksPerSecond { 10; }
Material red { 1.0; 0.0; 0.0; 1.0;; 10.0; 0.0; 0.0; 0.0;; 0.0; 0.0; 0.0;; TextureFilename { "skin.png"; } }
Frame root {
  Frame tip {
    FrameTransformMatrix { 1.0,0.0,0.0,0.0, 0.0,1.0,0.0,0.0, 0.0,0.0,1.0,0.0, 0.0,1.0,-1.0,1.0;; }
  }
  Mesh flag {
    4; 0.0;0.0;-1.0;, 1.0;0.0;-1.0;, 1.0;2.0;-1.0;, 0.0;2.0;-1.0;;
    1; 4;0,3,2,1;;
    MeshNormals { 1; 0.0;0.0;-1.0;; 1; 4;0,0,0,0;; }
    MeshTextureCoords { 4; 0.0;1.0;, 1.0;1.0;, 1.0;0.0;, 0.0;0.0;; }
    MeshVertexColors { 1; 2; 1.0;1.0;1.0;1.0;;; }
    DeclData { 1; 4;0;10;0;; 4; 255, 255, 255, 255; }
    FVFData { 64; 4; 255, 255, 255, 255; }
    MeshMaterialList { 1; 1; 0;; { red } }
    Unknown { 3; }
    SkinWeights { "root"; 2; 0,1; 1.0,1.0; 1.0,0.0,0.0,0.0, 0.0,1.0,0.0,0.0, 0.0,0.0,1.0,0.0, 0.0,0.0,0.0,1.0;; }
    SkinWeights { "tip"; 2; 2,3; 0.98,1.0; 1.0,0.0,0.0,0.0, 0.0,1.0,0.0,0.0, 0.0,0.0,1.0,0.0, 0.0,-1.0,1.0,1.0;; }
  }
}
AnimationSet bend {
  Animation {
    { tip }
    AnimationKey { 0; 2; 0;4; 1.0,0.0,0.0,0.0;;, 10;4; 0.70710678,0.70710678,0.0,0.0;;; }
  }
}
"#;

/// The binary form of a text file whose tokens are spaced as those of [`FLAG`] are.
pub fn binary(text: &str, doubles: bool) -> Vec<u8> {
    let mut out = Vec::from(if doubles { "xof 0303bin 0064" } else { "xof 0303bin 0032" });
    let counted = |bytes: &[u8], count: usize| [&(count as u32).to_le_bytes(), bytes].concat();
    for word in text[16..].split([' ', '\n', ',', ';']).filter(|word| !word.is_empty()) {
        let (token, body): (u16, Vec<u8>) = match (word, word.parse::<u32>(), word.parse::<f64>()) {
            ("{", ..) => (10, vec![]),
            ("}", ..) => (11, vec![]),
            ("template", ..) => (31, vec![]),
            ("DWORD", ..) => (41, vec![]),
            (_, Ok(integer), _) => (6, counted(&integer.to_le_bytes(), 1)),
            (_, _, Ok(float)) if doubles => (7, counted(&float.to_le_bytes(), 1)),
            (_, _, Ok(float)) => (7, counted(&(float as f32).to_le_bytes(), 1)),
            _ if word.starts_with('<') => (5, vec![7; 16]),
            _ if word.starts_with('"') => {
                (2, counted(&[word.trim_matches('"').as_bytes(), &[20, 0]].concat(), word.len() - 2))
            }
            _ => (1, counted(word.as_bytes(), word.len())),
        };
        out.extend(token.to_le_bytes().into_iter().chain(body));
    }
    out
}

/// The MSZIP form of a text or binary file, in several blocks.
pub fn compressed(file: &[u8]) -> Vec<u8> {
    let encoding = if &file[8..11] == b"txt" { b"tzip" } else { b"bzip" };
    let mut out = [&file[..8], encoding, &file[12..16], &(file.len() as u32).to_le_bytes()].concat();
    for block in file[16..].chunks(700) {
        let packed = miniz_oxide::deflate::compress_to_vec(block, 6);
        out.extend(
            [&super::shorts(&[block.len() as u16, packed.len() as u16 + 2])[..], b"CK", &packed].concat(),
        );
    }
    out
}
