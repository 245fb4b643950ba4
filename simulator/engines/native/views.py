"""The fields of a `ctypes` structure, as seen from LLVM IR."""

from ctypes import Structure, c_uint32, c_void_p, sizeof
from typing import Any

from llvmlite import ir

from .words import I32, I64, POINTER, Builder, copy_limbs, displaced


class View:
    """A structure at a pointer. `view[name]` loads or stores a field; every integer is read as an i64."""

    def __init__(self, builder: Builder, layout: type[Structure], pointer: ir.Value) -> None:
        self.builder = builder
        self.layout = layout
        self.pointer = pointer
        self._types: dict[str, Any] = {name: type_ for name, type_, *_ in layout._fields_}

    def __getitem__(self, name: str) -> ir.Value:
        if self._types[name] is c_uint32:
            return self.builder.zext(self.builder.load(self.address(name), typ=I32), I64)
        return self.builder.load(self.address(name), typ=POINTER if self._types[name] is c_void_p else I64)

    def __setitem__(self, name: str, value: ir.Value) -> None:
        narrow = self._types[name] is c_uint32
        self.builder.store(self.builder.trunc(value, I32) if narrow else value, self.address(name))

    def address(self, name: str) -> ir.Value:
        return displaced(self.builder, self.pointer, getattr(self.layout, name).offset)

    def at(self, count: ir.Value | int) -> "View":
        """The structure that lies so many further on in an array of them."""
        offset = self.builder.mul(I64(count) if isinstance(count, int) else count, I64(sizeof(self.layout)))
        return View(self.builder, self.layout, displaced(self.builder, self.pointer, offset))

    def inner(self, name: str, layout: type[Structure]) -> "View":
        """A field that is a structure, or the first of an array of them, or a pointer to that."""
        return View(self.builder, layout, self[name] if self._types[name] is c_void_p else self.address(name))

    def assign(self, source: "View", count: int = 1) -> None:
        copy_limbs(self.builder, self.pointer, source.pointer, count * sizeof(self.layout))


class KnownView(View):
    """A structure whose numbers are known already, and so become constants in the code. It has no address."""

    def __init__(self, builder: Builder, structure: Structure) -> None:
        super().__init__(builder, type(structure), POINTER(None))
        self._structure = structure

    def __getitem__(self, name: str) -> ir.Value:
        return I64(getattr(self._structure, name))


def increase(builder: Builder, pointer: ir.Value, amount: ir.Value) -> ir.Value:
    total = builder.add(builder.load(pointer, typ=amount.type, align=8), amount)
    builder.store(total, pointer, align=8)
    return total
