const SMALL = 16 * 1024;

/** Bytes that wait for their reader. Small pieces are joined, so its memory follows its size however they came. */
export class Backlog {
  size = 0;
  private readonly pieces: Buffer[] = [];

  add(bytes: Buffer): void {
    const last = this.pieces.at(-1);
    if (last && last.length < SMALL && bytes.length < SMALL) this.pieces.splice(-1, 1, Buffer.concat([last, bytes]));
    // A small part of what was read would keep all the rest alive.
    else this.pieces.push(bytes.length < SMALL ? Buffer.from(bytes) : bytes);
    this.size += bytes.length;
  }

  /** The oldest piece. */
  take(): Buffer {
    const piece = this.pieces.shift() ?? Buffer.alloc(0);
    this.size -= piece.length;
    return piece;
  }
}
