// Text as base64 of their gzip, whose checksum shows when a link has been cut or changed.

/** `text`, in characters that an address carries unescaped. */
export async function pack(text: string): Promise<string> {
  const gzip = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(gzip).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Throws a `RangeError` as soon as there are more than `limit` bytes. */
export async function unpack(packed: string, limit: number): Promise<ArrayBuffer> {
  const bytes = fromBase64(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([bytes])
    .stream()
    .pipeThrough(new DecompressionStream("gzip"))
    .getReader();
  const chunks: BlobPart[] = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > limit) throw new RangeError("too large");
    chunks.push(read.value);
  }
  return new Blob(chunks).arrayBuffer();
}
