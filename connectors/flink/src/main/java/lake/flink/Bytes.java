package lake.flink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One growing Arrow buffer. */
final class Bytes {
    private ByteBuffer buffer = allocate(256);

    static ByteBuffer allocate(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Returns the buffer to append to, with room for so many more bytes. */
    ByteBuffer room(int more) {
        if (buffer.remaining() < more) {
            buffer = allocate(Math.max(Math.addExact(size(), more), 2 * buffer.capacity())).put(buffer.flip());
        }
        return buffer;
    }

    /** Appends to a bitmap that holds {@code index} bits. */
    void addBit(int index, boolean set) {
        if (index % 8 == 0) {
            room(1).put((byte) 0);
        }
        if (set) {
            buffer.array()[index / 8] |= (byte) (1 << index % 8);
        }
    }

    int size() {
        return buffer.position();
    }

    void copyTo(ByteBuffer target, int offset) {
        target.put(offset, buffer.array(), 0, size());
    }

    void clear() {
        buffer.clear();
    }
}
