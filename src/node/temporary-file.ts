import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VarietalError } from "../core/errors.js";
import type { TemporaryFile } from "../core/host.js";
import { randomId } from "../storage/random-id.js";

type Transfer = (descriptor: number, bytes: Uint8Array, start: number, length: number, offset: number) => number;

const OWNER_ONLY = 0o600;

/** It is unlinked before it holds a byte, so it goes with its descriptor however the process ends. */
export function createTemporaryFile(): TemporaryFile {
  const directory = tmpdir();
  const attempt = <T>(call: () => T): T => {
    try {
      return call();
    } catch (cause) {
      const { code, message } = cause as NodeJS.ErrnoException;
      const isFull = code === "ENOSPC" || code === "EDQUOT";
      const problem = isFull ? "the disk for its temporary files is full" : `a temporary file failed: ${message}`;
      const hint = "Raise memoryLimit, or point TMPDIR at a writable directory with enough space.";
      const reason = `The query needs more memory than the limit, and ${problem}`;
      throw new VarietalError("IO_ERROR", reason, { file: directory, hint, cause });
    }
  };
  const path = join(directory, `varietal-${randomId()}.tmp`);
  const descriptor = attempt(() => openSync(path, "wx+", OWNER_ONLY));
  const close = (): void => closeSync(descriptor);
  try {
    attempt(() => unlinkSync(path));
  } catch (error) {
    close();
    throw error;
  }
  const transfer = (call: Transfer) => (bytes: Uint8Array, offset: number) =>
    attempt(() => {
      for (let done = 0; done < bytes.length; ) {
        const count = call(descriptor, bytes, done, bytes.length - done, offset + done);
        if (count === 0) throw new Error("it was cut short");
        done += count;
      }
    });
  return { read: transfer(readSync), write: transfer(writeSync), close };
}
