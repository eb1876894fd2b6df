// A payload as text to show: JSON indented, other text as it is, and anything else as hex.

const MAX_TEXT_CHARS = 20_000;
const MAX_HEX_BYTES = 1_024;
const MAX_INDENT = 40;
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u;

export function toBase64(text) {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}

/** Gives {kind, size, text, cut} for base64 data; cut says that the text is only its beginning. */
export function describe(base64) {
  const binary = atob(base64 ?? "");
  const data = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const size = data.length;
  const text = asText(data);
  if (text === null) {
    return { kind: "binary", size, text: hex(data.subarray(0, MAX_HEX_BYTES)), cut: size > MAX_HEX_BYTES };
  }
  const start = text.slice(0, MAX_TEXT_CHARS);
  const cut = start.length < text.length;
  return isJson(text) ? { kind: "JSON", size, text: indent(start), cut } : { kind: "text", size, text: start, cut };
}

function asText(data) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(data);
    return CONTROL_CHARACTER.test(text) ? null : text;
  } catch {
    return null;
  }
}

function isJson(text) {
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

/** Works on the tokens, because parsing and printing would round a 64-bit id and drop a repeated key. */
function indent(json) {
  let depth = 0;
  const newLine = (step) => {
    depth += step;
    return `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  };
  const pieces = json.match(JSON_TOKEN) ?? [];
  return pieces
    .map((token) => {
      switch (token) {
        case "{":
        case "[":
          return token + newLine(1);
        case "}":
        case "]":
          return newLine(-1) + token;
        case ",":
          return token + newLine(0);
        case ":":
          return ": ";
        default:
          return token;
      }
    })
    .join("");
}

function hex(data) {
  const lines = [];
  for (let offset = 0; offset < data.length; offset += 16) {
    const row = [...data.subarray(offset, offset + 16)];
    const codes = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${offset.toString(16).padStart(4, "0")}  ${codes.padEnd(47)}  ${letters}`);
  }
  return lines.join("\n");
}
