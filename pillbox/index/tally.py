"""A whole number for each of very many texts, which Python can add and compare all at once.

A set of texts is one long integer, with a bit for each serial number. A tally is one such set for each binary digit.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, reduce
from itertools import zip_longest
from operator import or_

from pillbox.index.connection import Damaged

Bits = int

_NOT_ZERO = re.compile(rb"[^\0]")


class Tally:
    def __init__(self, digits: Iterable[Bits] = ()) -> None:
        """The lowest digit comes first."""
        self.digits = list(digits)
        while self.digits and not self.digits[-1]:
            self.digits.pop()

    @classmethod
    def of(cls, numbers: Mapping[int, int]) -> "Tally":
        """From the number of each serial."""
        size = max(numbers, default=0) // 8 + 1
        by_number: dict[int, bytearray] = defaultdict(lambda: bytearray(size))
        for serial, number in numbers.items():
            by_number[number][serial >> 3] |= 1 << (serial & 7)
        digits = [0] * max(by_number, default=0).bit_length()
        for number, flags in by_number.items():
            texts = int.from_bytes(flags, "little")
            for place in range(number.bit_length()):
                if number >> place & 1:
                    digits[place] |= texts
        return cls(digits)

    @classmethod
    def of_steps(cls, steps: list[Bits]) -> "Tally":
        """From the texts that reach 1, those that reach 2, and so on."""
        digits = [0] * len(steps).bit_length()
        for number, texts in enumerate(steps, 1):
            for place in range((number ^ (number - 1)).bit_length()):
                digits[place] ^= texts
        return cls(digits)

    @classmethod
    def unpacked(cls, blob: bytes) -> "Tally":
        try:
            data = zlib.decompress(blob)
        except (zlib.error, TypeError) as error:
            raise Damaged("a tally has changed") from error
        size = int.from_bytes(data[:4])
        return cls(int.from_bytes(data[start : start + size], "little") for start in range(4, len(data), size))

    def packed(self) -> bytes:
        return zlib.compress(self._size.to_bytes(4) + b"".join(self._bytes), 1)

    def __add__(self, other: "Tally") -> "Tally":
        if not (self.digits and other.digits):
            return self if self.digits else other
        digits, carry = [], 0
        for own, others in zip_longest(self.digits, other.digits, fillvalue=0):
            either = own ^ others
            digits.append(either ^ carry)
            carry = (own & others) | (either & carry)
        return Tally([*digits, carry])

    def only(self, texts: Bits) -> "Tally":
        return Tally(digit & texts for digit in self.digits)

    @cached_property
    def holders(self) -> Bits:
        """The texts whose number is not 0."""
        return reduce(or_, self.digits, 0)

    def at_least(self, number: int) -> Bits:
        """The texts that reach this number, but never one whose number is 0."""
        if number <= 1:
            return self.holders
        if number.bit_length() > len(self.digits):
            return 0
        texts = self.holders
        for place, digit in enumerate(self.digits):
            texts = texts & digit if number >> place & 1 else texts | digit
        return texts

    def by_number(self) -> list[tuple[int, Bits]]:
        """Each number but 0 with the texts that have it, lowest first."""
        groups = [(0, self.holders)] if self.holders else []
        for digit in reversed(self.digits):
            halves = []
            for number, texts in groups:
                ones = texts & digit
                halves += [(2 * number, texts ^ ones), (2 * number + 1, ones)]
            groups = [(number, texts) for number, texts in halves if texts]
        return groups

    def nth_largest(self, count: int) -> int:
        """The largest number that `count` texts reach."""
        number = 0
        for place in reversed(range(len(self.digits))):
            if self.at_least(number | 1 << place).bit_count() >= count:
                number |= 1 << place
        return number

    def at(self, serials: list[int]) -> list[int]:
        """The number of each of these texts."""
        numbers = [0] * len(serials)
        size = max(serials, default=0) // 8 + 1
        for flags in reversed(self._bytes):
            flags = flags.ljust(size, b"\0")
            numbers = [
                2 * number + (flags[serial >> 3] >> (serial & 7) & 1)
                for number, serial in zip(numbers, serials, strict=True)
            ]
        return numbers

    @property
    def _size(self) -> int:
        return self.holders.bit_length() // 8 + 1

    @cached_property
    def _bytes(self) -> list[bytes]:
        return [digit.to_bytes(self._size, "little") for digit in self.digits]


def serials_in(texts: Bits) -> Iterator[int]:
    flags = texts.to_bytes(texts.bit_length() // 8 + 1, "little")
    for found in _NOT_ZERO.finditer(flags):
        place = found.start()
        yield from (8 * place + bit for bit in range(8) if flags[place] >> bit & 1)
