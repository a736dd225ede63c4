//! A tensor map: what the tensor memory accelerator knows of a tensor and of the boxes that it copies.

use crate::error::{Error, Result};
use crate::form::map_bytes::{self, ELEMENTS, Field, MOST_AXES, SWIZZLES, TENSOR_MAP_BYTES};
use crate::form::types::Type;
use crate::limits;

/// What `cuTensorMapEncodeTiled` or `cuTensorMapEncodeIm2col` is given, but for the tensor's address. Every
/// list has the outermost axis first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// The type of an element, as `tensormap.replace` names it: `u8`, `u16`, `u32`, `s32`, `u64`, `s64`,
    /// `f16`, `bf16`, `f32`, `f32.ftz`, `f64`, `tf32` or `tf32.ftz`.
    pub element: String,
    /// The tensor's.
    pub shape: Vec<u64>,
    /// In bytes. The last is an element's size.
    pub strides: Vec<i64>,
    /// What one instruction copies. For im2col, that is some pixels and their channels.
    pub box_shape: Vec<u64>,
    /// How far apart the elements of a box lie along each axis.
    pub steps: Vec<u64>,
    /// The bytes within which a box's rows are swizzled, or 0.
    pub swizzle: u64,
    /// What a load gives beyond the tensor's edges: `zero` or `nan`.
    pub fill: String,
    /// For im2col, the lower and the upper corner of where a filter may start.
    pub corners: Option<[Vec<i64>; 2]>,
}

/// What the accelerator moves at a time.
pub(crate) const UNIT: usize = 16;

impl TensorMap {
    /// Its bytes, for a tensor at an address. A card's are opaque, and these are mufu's own.
    ///
    /// # Errors
    /// If the driver would refuse it.
    pub fn to_bytes(&self, address: u64) -> Result<[u8; TENSOR_MAP_BYTES]> {
        self.check(address).map_err(|problem| Error::invalid(format!("a tensor map {problem}")))?;
        let mut bytes = [0; TENSOR_MAP_BYTES];
        let mut put = |field: Field, values: &mut dyn DoubleEndedIterator<Item = u64>| {
            values.rev().zip(0..).for_each(|(value, axis)| field.write(&mut bytes, axis, value))
        };
        let element = ELEMENTS.iter().position(|each| each.0 == self.element);
        let numbers = [
            (map_bytes::ADDRESS, address),
            (map_bytes::RANK, self.shape.len() as u64 - 1),
            (map_bytes::ELEMENT, element.unwrap_or(0) as u64),
            (map_bytes::SWIZZLE, SWIZZLES.partition_point(|&bytes| bytes < self.swizzle) as u64),
            (map_bytes::FILL, (self.fill == "nan").into()),
            (map_bytes::IM2COL, self.corners.is_some().into()),
        ];
        numbers.into_iter().for_each(|(field, value)| put(field, &mut [value].into_iter()));
        put(map_bytes::SHAPE, &mut self.shape.iter().copied());
        put(map_bytes::BOX, &mut self.box_shape.iter().copied());
        put(map_bytes::STEPS, &mut self.steps.iter().copied());
        put(
            map_bytes::STRIDES,
            &mut self.strides[..self.shape.len() - 1].iter().map(|&x| x as u64),
        );
        for (field, corner) in map_bytes::CORNERS.into_iter().zip(self.corners.iter().flatten()) {
            put(field, &mut corner.iter().map(|&x| x as u64));
        }
        Ok(bytes)
    }

    /// The map in some bytes, which a kernel may have made, and its tensor's address.
    pub(crate) fn from_bytes(bytes: &[u8; TENSOR_MAP_BYTES]) -> Result<(Self, u64)> {
        let number = |field: Field| field.read(bytes, 0) as usize;
        if map_bytes::BOX.read(bytes, 0) == 0 {
            return Err(Error::fault(
                "there is no tensor map at that address; one from a card's driver is opaque, so mufu must make its own",
            ));
        }
        let known =
            ELEMENTS.get(number(map_bytes::ELEMENT)).zip(SWIZZLES.get(number(map_bytes::SWIZZLE)));
        let (&(element, ty), &swizzle) =
            known.filter(|_| number(map_bytes::INTERLEAVE) == 0).ok_or_else(|| {
                Error::not_modelled("a tensor map that is interleaved, or is for Blackwell,")
            })?;
        let (rank, is_im2col) =
            ((number(map_bytes::RANK) + 1).min(MOST_AXES), number(map_bytes::IM2COL) != 0);
        let list =
            |field: Field, count: usize| (0..count).rev().map(move |axis| field.read(bytes, axis));
        let corner =
            |field| list(field, rank.saturating_sub(2)).map(|x| i64::from(x as i16)).collect();
        let map = Self {
            element: element.into(),
            shape: list(map_bytes::SHAPE, rank).collect(),
            strides: list(map_bytes::STRIDES, rank - 1)
                .chain([ty.size() as u64])
                .map(|x| x as i64)
                .collect(),
            box_shape: list(map_bytes::BOX, if is_im2col { 2 } else { rank }).collect(),
            steps: list(map_bytes::STEPS, rank).collect(),
            swizzle,
            fill: if number(map_bytes::FILL) == 0 { "zero" } else { "nan" }.into(),
            corners: is_im2col.then(|| map_bytes::CORNERS.map(corner)),
        };
        let address = map_bytes::ADDRESS.read(bytes, 0);
        map.check(address).map_err(|problem| Error::fault(format!("a tensor map {problem}")))?;
        Ok((map, address))
    }

    pub(crate) fn ty(&self) -> Option<Type> {
        ELEMENTS.iter().find(|each| each.0 == self.element).map(|each| each.1)
    }

    fn check(&self, address: u64) -> Result<(), String> {
        let Self { element, shape, strides, box_shape, steps, swizzle, fill, corners } = self;
        let ty = self.ty().ok_or_else(|| format!("has no elements of type {element:.20}"))?;
        let (rank, size, unit) = (shape.len(), ty.size() as u64, UNIT as u64);
        let (least_rank, box_rank) = if corners.is_some() { (3, 2) } else { (1, rank) };
        let is_within = |list: &[u64], most: u64| list.iter().all(|x| (1..=most).contains(x));
        let most_rows = if corners.is_some() { 1024 } else { 256 };
        if !(least_rank..=MOST_AXES).contains(&rank) {
            return Err(format!("has {least_rank} to {MOST_AXES} axes, not {rank}"));
        } else if [strides.len(), steps.len(), box_shape.len()] != [rank, rank, box_rank] {
            return Err(format!(
                "with {rank} axes needs as many strides and steps, and a box with {box_rank}"
            ));
        }
        let (channels, outer_strides) = (box_shape[box_rank - 1], &strides[..rank - 1]);
        let row_bytes = channels.saturating_mul(size);
        Err(if !address.is_multiple_of(unit) {
            "needs a tensor that starts at a multiple of 16 bytes".into()
        } else if !is_within(shape, u32::MAX.into()) {
            format!("cannot have the shape {shape:?}")
        } else if strides[rank - 1] != size as i64
            || !outer_strides.iter().all(|&x| (0..1 << 40).contains(&x) && x % unit as i64 == 0)
        {
            format!(
                "needs a contiguous last axis, and other strides that 16 divides, not {strides:?} bytes"
            )
        } else if !is_within(box_shape, most_rows)
            || channels > 256
            || !row_bytes.is_multiple_of(unit)
        {
            format!(
                "needs a box of 1 to 256 along each axis, whose rows are a multiple of 16 bytes, not {box_shape:?}"
            )
        } else if !is_within(steps, 8) || steps[rank - 1] != 1 {
            format!("needs steps of 1 to 8, and 1 along the last axis, not {steps:?}")
        } else if !SWIZZLES.contains(swizzle) || (1..row_bytes).contains(swizzle) {
            format!(
                "has a swizzle of 0, or of 32, 64 or 128 bytes that hold a row's {row_bytes}, not {swizzle}"
            )
        } else if fill != "zero" && (fill != "nan" || !ty.is_float()) {
            format!(
                "fills with \"zero\", or for floats with \"nan\", and not with {:?}",
                format!("{fill:.20}")
            )
        } else if self.rows() * row_bytes > limits::SHARED_BYTES {
            format!("has a box {box_shape:?} that does not fit shared memory")
        } else {
            return corners.as_ref().map_or(Ok(()), |corners| self.check_corners(corners));
        })
    }

    fn check_corners(&self, [lower, upper]: &[Vec<i64>; 2]) -> Result<(), String> {
        let spatial = &self.shape[1..self.shape.len() - 1];
        let reach = 1 << (16 / spatial.len() - 1);
        let fits = |corner: &Vec<i64>| {
            corner.len() == spatial.len() && corner.iter().all(|x| (-reach..reach).contains(x))
        };
        let has_room = || (0..spatial.len()).all(|i| lower[i] < spatial[i] as i64 + upper[i]);
        match fits(lower) && fits(upper) && has_room() {
            true => Ok(()),
            false => Err(format!(
                "of the shape {:?} cannot have the corners {lower:?} and {upper:?}",
                self.shape
            )),
        }
    }

    /// Those of a box.
    pub(crate) fn rows(&self) -> u64 {
        let outer = self.box_shape[..self.box_shape.len() - 1].iter().zip(&self.steps);
        match self.corners {
            Some(_) => self.box_shape[0],
            None => outer.map(|(extent, &step)| extent.div_ceil(step)).product(),
        }
    }
}
