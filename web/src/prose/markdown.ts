import DOMPurify from "dompurify";
import { Marked, type TokenizerAndRendererExtension } from "marked";

/** Parsing can take quadratic time, so a longer text is shown as it is. */
const LONGEST_PARSED = 30_000;
const STYLE_TAG = /^<\/?(b|i|u|s|em|strong|sub|sup|br) ?\/?>$/i;
/** Speech that is still being written, or goes on in the next paragraph, has no closing mark. */
const SPEECH = /^(?:"(?=\S)[^"\n]+(?:"|$)|“[^“”\n]+(?:”|$)|«[^«»\n]+»|「[^「」\n]+」|„[^„“\n]+“)/;
const TAGS =
  "a b blockquote br code del em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s span strong sub sup table " +
  "tbody td th thead tr u ul";

const speech: TokenizerAndRendererExtension = {
  name: "speech",
  level: "inline",
  start: (source) => source.match(/["“«「„]/)?.index,
  tokenizer(source) {
    const raw = SPEECH.exec(source)?.[0];
    if (!raw) return;
    const close = /["”»」“]$/.exec(raw)?.[0] ?? "";
    return {
      type: "speech",
      raw,
      close,
      tokens: this.lexer.inlineTokens(raw.slice(1, raw.length - close.length)),
    };
  },
  renderer({ raw, close, tokens }) {
    return `<span class="speech">${raw[0]}${this.parser.parseInline(tokens ?? [])}${close}</span>`;
  },
};

const marked = new Marked({
  breaks: true,
  extensions: [speech],
  tokenizer: {
    // In a story an indented line is a paragraph, <Name> is a word, "[Name]: Yes" is said aloud, a line of
    // dashes parts two passages, and a tilde is a tone of voice~
    def: () => undefined,
    lheading: () => undefined,
    del: (source) => source.startsWith("~~") ? false : undefined,
    code: () => undefined,
    html: () => undefined,
    tag(source) {
      const raw = STYLE_TAG.exec(source.slice(0, source.indexOf(">") + 1))?.[0];
      if (raw) return { type: "html", raw, text: raw, inLink: false, inRawBlock: false, block: false };
    },
  },
  renderer: {
    checkbox: ({ checked }) => checked ? "☑ " : "☐ ",
    // Loading a picture from elsewhere would tell its host who is reading, so it becomes a link.
    image({ href, text }) {
      if (isEmbedded(href)) return false;
      return `<a href="${escaped(href)}">${escaped(text || "Picture")}</a>`;
    },
  },
});

DOMPurify.setConfig({
  ALLOWED_TAGS: TAGS.split(" "),
  ALLOWED_ATTR: ["align", "alt", "class", "href", "src", "start", "title"],
  RETURN_DOM_FRAGMENT: true,
});
DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.tagName !== "A") return;
  node.setAttribute("target", "_blank");
  node.setAttribute("rel", "noopener noreferrer");
});

export function isEmbedded(picture: string): boolean {
  return picture.startsWith("data:image/");
}

export function renderMarkdown(text: string): Node {
  try {
    if (text.length <= LONGEST_PARSED) {
      return DOMPurify.sanitize(marked.parse(text, { async: false }), { RETURN_DOM_FRAGMENT: true })!;
    }
  } catch {
    // Thousands of nested quotations overflow the parser's stack.
  }
  return Object.assign(document.createElement("p"), { className: "verbatim", textContent: text });
}

/** Closes an *action* that is still being written, so that it is in italics from its first word. */
export function withActionClosed(text: string): string {
  const marks = text.slice(text.lastIndexOf("\n") + 1).replace(/^\s*\* /, "").match(/(?<!\*)\*(?!\*)/g) ?? [];
  return marks.length % 2 && /\*[^\s*][^*]*$/.test(text) ? `${text.trimEnd()}*` : text;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
