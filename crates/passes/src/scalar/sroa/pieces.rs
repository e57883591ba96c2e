//! Cuts a local into the pieces that are used apart. Nothing is changed here.

use std::ops::Range;

use corolit_ir::{Body, Inst, Intrinsic, Module, Op, Type, Use};
use rustc_hash::FxHashSet;

use crate::analysis::pointer_uses::PointerUses;
use crate::scalar::mem2reg::plain_access;
use crate::target::Target;

/// A copy is cut into no more values than this.
const MAX_FIELDS: usize = 16;

/// A copy or a lifetime marker is repeated for each piece. A local stays whole if that would
/// multiply the instructions that use it by more than this.
const MAX_GROWTH: usize = 32;

/// What an instruction does to some bytes of the local.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load(Type),
    Store(Type),
    /// They are the source of a `memcpy` or a `memmove`.
    CopyOut,
    /// They are the destination of one.
    CopyIn,
    /// A `memset` to zero.
    Clear,
    /// Any other `memset`.
    Fill,
}

impl Kind {
    fn accessed_type(self) -> Option<Type> {
        match self {
            Self::Load(ty) | Self::Store(ty) => Some(ty),
            _ => None,
        }
    }
}

/// The positions of the arguments of `memcpy`, `memmove` and `memset`.
pub(super) const DESTINATION: usize = 0;
pub(super) const SOURCE: usize = 1;
pub(super) const LENGTH: usize = 2;

pub(super) struct Slice {
    pub used: Use,
    pub bytes: Range<u64>,
    pub kind: Kind,
}

pub(super) struct Piece {
    pub bytes: Range<u64>,
    /// Its type, if every use is of the whole piece and can be made of that type.
    pub ty: Option<Type>,
    pub is_read: bool,
}

pub(super) struct Cut {
    pub slices: Vec<Slice>,
    /// In order, and without overlaps.
    pub pieces: Vec<Piece>,
    pub markers: Vec<Inst>,
    /// The local and the addresses in it, each before those that are made from it.
    pub addresses: Vec<Inst>,
}

impl Cut {
    /// `None` if the local's address is used for anything but accesses at known places.
    pub fn of(module: &Module, body: &Body, local: Inst) -> Option<Self> {
        let (Op::Alloca(ty, _), size) = (body.op(local), body.alloca_size(module, local)?) else {
            return None;
        };
        // A pointer that is made in any other way counts as a use, and keeps the local whole.
        let is_plain = |&(address, _): &(Inst, i64)| {
            !matches!(body.op(address), Op::Phi | Op::Freeze)
                && body.result_type(address) == body.result_type(local)
        };
        let uses = PointerUses::of(module, body, local);
        let offsets: Vec<(Inst, i64)> = uses.at_constant_offsets().filter(is_plain).collect();
        let addresses: Vec<Inst> = offsets.iter().map(|entry| entry.0).collect();
        let mut seen: FxHashSet<Inst> = addresses.iter().copied().collect();
        let (mut slices, mut markers) = (Vec::new(), Vec::new());
        let derived = seen.clone();
        for (address, offset) in offsets {
            for used in body.uses(address).filter(|used| !derived.contains(&used.user)) {
                let start = u64::try_from(offset).ok().filter(|_| seen.insert(used.user))?;
                let intrinsic = body.intrinsic(module, used.user);
                if intrinsic.is_some_and(Intrinsic::is_lifetime_marker) && start == 0 {
                    markers.push(used.user);
                    continue;
                }
                let (kind, length) = classify(module, body, used)?;
                let end = start.checked_add(length).filter(|&end| start < end && end <= size)?;
                slices.push(Slice { used, bytes: start..end, kind });
            }
        }
        slices.sort_by_key(|slice| slice.bytes.start);
        let mut cut = Self { pieces: typed_pieces(&slices), slices, markers, addresses };
        cut.fill_gaps(module, ty);
        if cut.instructions_after() > MAX_GROWTH * (cut.slices.len() + cut.markers.len()) {
            return None;
        }
        cut.settle_types(module);
        Some(cut)
    }

    /// The positions of the pieces that overlap `bytes`.
    pub fn overlapping(&self, bytes: &Range<u64>) -> Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.bytes.end <= bytes.start);
        first..self.pieces.partition_point(|piece| piece.bytes.start < bytes.end)
    }

    fn instructions_after(&self) -> usize {
        let accesses: usize = self.slices.iter().map(|it| self.overlapping(&it.bytes).len()).sum();
        accesses + self.markers.len() * self.pieces.len()
    }

    /// Adds pieces for the bytes that are only copied or filled, by the local's declared fields.
    fn fill_gaps(&mut self, module: &Module, ty: Type) {
        let bulk = self.slices.iter().filter(|slice| slice.kind.accessed_type().is_none());
        let mut fields = Vec::new();
        if bulk.clone().next().is_none() {
            return;
        } else if !flatten(module, ty, 0, &mut fields) {
            fields.clear();
        }
        let ranges = bulk.map(|slice| &slice.bytes).chain(self.pieces.iter().map(|it| &it.bytes));
        let ranges = ranges.chain(fields.iter().map(|field| &field.0));
        let mut edges: Vec<u64> = ranges.flat_map(|bytes| [bytes.start, bytes.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let gaps = edges.windows(2).map(|pair| pair[0]..pair[1]);
        let gaps = gaps.filter(|gap| self.overlapping(gap).is_empty()).map(|bytes| {
            let declared = fields.iter().find(|field| field.0 == bytes).map(|field| field.1);
            // Bytes that are too few for a pointer lose nothing as an integer.
            let length = bytes.end - bytes.start;
            let is_short = length < module.store_size(Type::PTR);
            let ty = declared.or_else(|| is_short.then(|| module.int_type(length as u32 * 8)));
            Piece { bytes, ty, is_read: false }
        });
        let gaps: Vec<Piece> = gaps.collect();
        self.pieces.extend(gaps);
        self.pieces.sort_by_key(|piece| piece.bytes.start);
    }

    fn settle_types(&mut self, module: &Module) {
        for Slice { bytes, kind, .. } in &self.slices {
            let overlapping = self.overlapping(bytes);
            for piece in &mut self.pieces[overlapping] {
                let is_whole = bytes.start <= piece.bytes.start && piece.bytes.end <= bytes.end;
                piece.is_read |= matches!(kind, Kind::Load(_) | Kind::CopyOut);
                piece.ty = piece.ty.filter(|&ty| match *kind {
                    Kind::Load(accessed) | Kind::Store(accessed) => is_whole && accessed == ty,
                    Kind::CopyOut | Kind::CopyIn | Kind::Clear => {
                        is_whole && keeps_every_bit(module, ty)
                    }
                    Kind::Fill => false,
                });
            }
        }
    }
}

/// What a use does, and to how many bytes.
fn classify(module: &Module, body: &Body, used: Use) -> Option<(Kind, u64)> {
    if let Some(ty) = plain_access(module, body, used) {
        let kind =
            if body.as_store(used.user).is_some() { Kind::Store(ty) } else { Kind::Load(ty) };
        return (!module.is_scalable(ty)).then(|| (kind, module.store_size(ty)));
    }
    let &[_, source, length, is_volatile] = body.call_args(used.user) else { return None };
    let kind = match (body.intrinsic(module, used.user)?, body.arg_position(used)?) {
        (Intrinsic::Memcpy | Intrinsic::Memmove, DESTINATION) => Kind::CopyIn,
        (Intrinsic::Memcpy | Intrinsic::Memmove, SOURCE) => Kind::CopyOut,
        (Intrinsic::Memset, DESTINATION) if body.type_of(module, source) == Type::I8 => {
            if module.is_zero(source) { Kind::Clear } else { Kind::Fill }
        }
        _ => return None,
    };
    let has_bundle = body.call_bundles(module, used.user).any(|(tag, _)| tag != b"funclet");
    let is_call = matches!(body.op(used.user), Op::Call(_));
    if is_volatile != module.bool(false).into() || has_bundle || !is_call {
        return None;
    }
    Some((kind, module.as_u64(length)?))
}

/// One piece for each run of loads and stores that overlap.
fn typed_pieces(slices: &[Slice]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for Slice { bytes, kind, .. } in slices {
        let Some(ty) = kind.accessed_type() else { continue };
        match pieces.last_mut().filter(|last| bytes.start < last.bytes.end) {
            Some(last) => last.bytes.end = last.bytes.end.max(bytes.end),
            None => pieces.push(Piece { bytes: bytes.clone(), ty: Some(ty), is_read: false }),
        }
    }
    pieces
}

/// Whether any bytes can be copied by a load and a store of this type.
fn keeps_every_bit(module: &Module, ty: Type) -> bool {
    let is_float = module.float_kind(module.scalar_type(ty)).is_some();
    let may_change = is_float && Target::of(module).may_change_moved_floats();
    !may_change && !module.is_aggregate(ty) && module.size_in_bits(ty) == module.store_size(ty) * 8
}

/// Lists the scalars in a type with their bytes. Returns whether they are few enough.
fn flatten(module: &Module, ty: Type, start: u64, fields: &mut Vec<(Range<u64>, Type)>) -> bool {
    if module.alloc_size(ty) == 0 {
        return true;
    }
    if !module.is_aggregate(ty) {
        fields.push((start..start.saturating_add(module.store_size(ty)), ty));
        return fields.len() <= MAX_FIELDS;
    }
    (0..module.element_count(ty).unwrap_or(0)).all(|index| {
        module.element_type(ty, index).is_some_and(|element| {
            let in_struct = module.field_offsets(ty).get(index as usize).copied();
            let offset = in_struct.unwrap_or(module.alloc_size(element).saturating_mul(index));
            flatten(module, element, start.saturating_add(offset), fields)
        })
    })
}
