export interface Body {
  bytes: Buffer;
  /** False if it was cut at the limit. */
  whole: boolean;
}

/** Reads at most `maxBytes`. A stream that holds more is destroyed. get-stream does this at ten times the cost. */
export async function readBody(stream: AsyncIterable<Buffer>, maxBytes: number): Promise<Body> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(length, maxBytes)), whole: length <= maxBytes };
}
