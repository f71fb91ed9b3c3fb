"""Two tests that export a dma-buf, and close it only if the argument is "mended"."""
import fcntl
import os
import struct
import sys

from pyverbs.device import Context
from pyverbs.mr import DmaBufMR
from pyverbs.pd import PD
from pyverbs.pyverbs_error import PyverbsError

# pyverbs has moved its constants from one module to another.
IBV_ACCESS_LOCAL_WRITE = 1
UDMABUF_CREATE = 0x40187542
SIZE = 4096


def export_dmabuf():
    memory = os.memfd_create("buffer", os.MFD_ALLOW_SEALING)
    os.ftruncate(memory, SIZE)
    fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    with open("/dev/udmabuf", "rb") as device:
        fd = fcntl.ioctl(device, UDMABUF_CREATE, bytearray(struct.pack("IIQQ", memory, 0, 0, SIZE)))
    os.close(memory)
    return fd


def register(pd, fd):
    try:
        DmaBufMR(pd, SIZE, IBV_ACCESS_LOCAL_WRITE, dmabuf=fd).close()
        print("registered")
    except PyverbsError as error:
        print(error)


def skipping_test():
    fd = export_dmabuf()
    print("skipped")
    return fd


def registering_test(pd):
    fd = export_dmabuf()
    register(pd, fd)
    return fd


with Context(name=os.environ["RXEFUZZ_DEVICE"]) as context, PD(context) as domain:
    for buffer in skipping_test(), registering_test(domain):
        if "mended" in sys.argv:
            os.close(buffer)
