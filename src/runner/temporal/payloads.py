"""Keeps large payloads in the store, so that a history holds only their digests."""

import asyncio
from collections.abc import Sequence

from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec

from .store import RunStore

_ENCODING = b"binary/waveplan-digest"
_MAX_INLINE_BYTES = 2048


class ByDigest(PayloadCodec):
    def __init__(self, store: RunStore) -> None:
        self._store = store

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._put(each) for each in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._get(each) for each in payloads]

    async def _put(self, payload: Payload) -> Payload:
        if payload.ByteSize() <= _MAX_INLINE_BYTES:
            return payload
        digest = await asyncio.to_thread(self._store.put, payload.SerializeToString())
        return Payload(metadata={"encoding": _ENCODING}, data=digest.encode())

    async def _get(self, payload: Payload) -> Payload:
        if payload.metadata.get("encoding") != _ENCODING:
            return payload
        return Payload.FromString(await asyncio.to_thread(self._store.get, payload.data.decode()))
