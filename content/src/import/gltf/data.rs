//! Buffers, and the accessors that give their bytes a type.
//!
//! An accessor is read in place, element by element. Primitives that share one long accessor then cost only
//! the vertices that they use, and an accessor of zeros costs nothing, whatever count it claims.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::compression;
use super::json::{self, Document};
use crate::Error;
use crate::import::{Importer, Result, lookup};

pub(super) struct Data<'a> {
    pub document: &'a Document,
    /// The binary chunk of a GLB file.
    chunk: Option<&'a [u8]>,
    /// A buffer that can't be had is only a fault if something reads it.
    buffers: Vec<Result<Option<Arc<[u8]>>>>,
    /// The buffer views that are compressed and have no plain copy.
    unpacked: BTreeMap<usize, Result<Vec<u8>>>,
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document, chunk: Option<&'a [u8]>, importer: &mut Importer<'_>) -> Self {
        let mut load = |uri: &String| {
            embedded(uri).unwrap_or_else(|| {
                let missing = || Error::because(format!("the file `{uri}` was not found"));
                let file = importer.find(uri, importer.file).ok_or_else(missing)?;
                importer.read(&file)
            })
        };
        let buffers = document.buffers.iter().map(|buffer| buffer.uri.as_ref().map(&mut load).transpose());
        let mut data = Self { document, chunk, buffers: buffers.collect(), unpacked: BTreeMap::new() };
        for (index, view) in document.buffer_views.iter().enumerate() {
            if let Some(json) = view.extensions.meshopt.as_ref().filter(|_| !data.has_buffer(view.buffer)) {
                let packed = data.slice(index, json.buffer, json.byte_offset, json.byte_length);
                let named = |error: Error| error.within(format_args!("buffer view {index}"));
                let bytes =
                    packed.and_then(|packed| compression::meshopt(json, packed, importer).map_err(named));
                data.unpacked.insert(index, bytes);
            }
        }
        data
    }

    /// A file that is compressed may keep a plain copy, or only a stand-in for one. The chunk is the first buffer.
    fn has_buffer(&self, index: usize) -> bool {
        let in_chunk = index == 0 && self.chunk.is_some();
        matches!(self.buffers.get(index), Some(Ok(bytes)) if bytes.is_some() || in_chunk)
    }

    /// Whether an accessor has bytes of its own.
    pub fn is_backed(&self, accessor: &json::Accessor) -> bool {
        accessor.buffer_view.is_some_and(|view| self.view(view).is_ok())
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = lookup(&self.document.buffer_views, index, "buffer view")?;
        match self.unpacked.get(&index) {
            Some(bytes) => bytes.as_deref().map_err(Error::clone),
            None => self.slice(index, view.buffer, view.byte_offset, view.byte_length),
        }
    }

    fn slice(&self, view: usize, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = match lookup(&self.buffers, buffer, "buffer")? {
            Ok(Some(bytes)) => Ok(&**bytes),
            Ok(None) => {
                self.chunk.ok_or_else(|| Error::because("it has no URI, and the file no binary chunk"))
            }
            Err(error) => Err(error.clone()),
        };
        let bytes = bytes.map_err(|error| error.within(format_args!("buffer {buffer}")))?;
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            Error::because(format!("buffer view {view} runs past the {} bytes of its buffer", bytes.len()))
        })
    }

    /// The accessor `index`, whose elements must have one of these numbers of components.
    pub fn accessor(&self, index: usize, widths: &[usize]) -> Result<Accessor<'_>> {
        let json = lookup(&self.document.accessors, index, "accessor")?;
        self.open(json, widths).map_err(|error| error.within(format_args!("accessor {index}")))
    }

    fn open(&self, json: &json::Accessor, widths: &[usize]) -> Result<Accessor<'_>> {
        let types = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let fits = types.into_iter().find(|(name, width)| *name == json.r#type && widths.contains(width));
        let (_, width) =
            fits.ok_or_else(|| Error::because(format!("the type `{}` is wrong here", json.r#type)))?;
        let component = Component::of(json.component_type)?;
        let size = width * component.size();
        let dense = json.buffer_view.map(|view| {
            let stride = match lookup(&self.document.buffer_views, view, "buffer view")?.byte_stride {
                0 => size,
                stride if stride >= size => stride,
                stride => {
                    return Err(Error::because(format!("a stride of {stride} can't hold {size} bytes")));
                }
            };
            self.elements(view, json.byte_offset, json.count, size, stride)
        });
        let sparse = json.sparse.as_ref().map(|json::Sparse { count, indices, values }| {
            let kind = Component::of(indices.component_type)?;
            Ok(Sparse {
                kind,
                count: *count,
                indices: self.elements(
                    indices.buffer_view,
                    indices.byte_offset,
                    *count,
                    kind.size(),
                    kind.size(),
                )?,
                values: self.elements(values.buffer_view, values.byte_offset, *count, size, size)?,
            })
        });
        let (dense, sparse) = (dense.transpose()?, sparse.transpose()?);
        Ok(Accessor { count: json.count, width, component, normalized: json.normalized, dense, sparse })
    }

    fn elements(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        size: usize,
        stride: usize,
    ) -> Result<Elements<'_>> {
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = self.view(view)?.get(offset..).and_then(|rest| rest.get(..length));
        let past = || Error::because(format!("its {count} elements run past the end of buffer view {view}"));
        Ok(Elements { bytes: bytes.ok_or_else(past)?, stride })
    }
}

/// The bytes of a `data:` URI; `None` for any other.
pub(super) fn embedded(uri: &str) -> Option<Result<Arc<[u8]>>> {
    const PADDING: DecodePaddingMode = DecodePaddingMode::Indifferent;
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(PADDING).with_decode_allow_trailing_bits(true);
    let (kind, payload) = uri.strip_prefix("data:")?.split_once(',')?;
    let payload: std::borrow::Cow<'_, [u8]> = percent_encoding::percent_decode_str(payload).into();
    if !kind.ends_with("base64") {
        return Some(Ok(payload.into()));
    }
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG).decode(payload);
    Some(decoded.map(Arc::from).map_err(|error| Error::because(format!("its base64 is damaged: {error}"))))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(code: usize) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(Error::because(format!("{code} is not a component type"))),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The bits of the component that starts `bytes`.
    fn bits(self, bytes: &[u8]) -> u32 {
        bytes[..self.size()].iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte))
    }

    fn value(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.bits(bytes);
        let (value, full) = match self {
            Self::I8 => (f32::from(bits as i8), 127.0),
            Self::U8 => (bits as f32, 255.0),
            Self::I16 => (f32::from(bits as i16), 32767.0),
            Self::U16 => (bits as f32, 65535.0),
            Self::U32 => (bits as f32, u32::MAX as f32),
            Self::F32 => return f32::from_bits(bits),
        };
        if normalized { (value / full).clamp(-1.0, 1.0) } else { value }
    }
}

#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl<'a> Elements<'a> {
    fn at(&self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.stride..]
    }
}

struct Sparse<'a> {
    kind: Component,
    count: usize,
    /// In rising order, as the specification demands.
    indices: Elements<'a>,
    values: Elements<'a>,
}

impl<'a> Sparse<'a> {
    fn find(&self, element: usize) -> Option<&'a [u8]> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            match (self.kind.bits(self.indices.at(middle)) as usize).cmp(&element) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(self.values.at(middle)),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

/// Its methods take an element below [`count`](Self::count).
pub(super) struct Accessor<'a> {
    pub count: usize,
    width: usize,
    component: Component,
    pub normalized: bool,
    dense: Option<Elements<'a>>,
    sparse: Option<Sparse<'a>>,
}

impl<'a> Accessor<'a> {
    /// Over tightly packed floats, `width` to an element.
    pub fn of_floats(bytes: &'a [u8], width: usize) -> Self {
        let (component, stride) = (Component::F32, width * Component::F32.size());
        let dense = Some(Elements { bytes, stride });
        Self { count: bytes.len() / stride, width, component, normalized: false, dense, sparse: None }
    }

    fn bytes(&self, element: usize) -> &[u8] {
        let replaced = self.sparse.as_ref().and_then(|sparse| sparse.find(element));
        replaced.or_else(|| self.dense.map(|dense| dense.at(element))).unwrap_or(&[0; 64])
    }

    /// Components that the accessor lacks are 1, as a colour's alpha is.
    pub fn get<const N: usize>(&self, element: usize) -> [f32; N] {
        let (bytes, size) = (self.bytes(element), self.component.size());
        std::array::from_fn(|n| {
            if n < self.width { self.component.value(&bytes[n * size..], self.normalized) } else { 1.0 }
        })
    }

    pub fn indices(&self) -> Result<Vec<u32>> {
        if self.component == Component::F32 {
            return Err(Error::because("its indices are not whole numbers"));
        }
        Ok((0..self.count).map(|element| self.component.bits(self.bytes(element))).collect())
    }

    /// Every component of every element.
    pub fn floats(&self, importer: &mut Importer<'_>) -> Result<Vec<f32>> {
        importer.spend::<f32>(self.count.saturating_mul(self.width))?;
        let mut values = Vec::with_capacity(self.count * self.width);
        for element in 0..self.count {
            let components = self.bytes(element).chunks(self.component.size()).take(self.width);
            values.extend(components.map(|bytes| self.component.value(bytes, self.normalized)));
        }
        if values.iter().any(|value| !value.is_finite()) {
            return Err(Error::because("a number is not finite"));
        }
        Ok(values)
    }
}
