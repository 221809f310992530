import DOMPurify from "dompurify";
import { Marked, type TokenizerAndRendererExtension } from "marked";

/** Parsing can take quadratic time, so a longer text is shown as it is. */
const LONGEST_PARSED = 30_000;
const STYLE_TAG = /^<\/?(b|i|u|s|em|strong|sub|sup|br) ?\/?>$/i;
const SPEECH = /^(?:"(?=\S)[^"\n]+"|“[^”\n]+”|«[^»\n]+»|「[^」\n]+」|„[^“\n]+“)/;
const TAGS =
  "a b blockquote br code del em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s span strong sub sup table " +
  "tbody td th thead tr u ul";

const speech: TokenizerAndRendererExtension = {
  name: "speech",
  level: "inline",
  start: (source) => source.match(/["“«「„]/)?.index,
  tokenizer(source) {
    const raw = SPEECH.exec(source)?.[0];
    if (raw) return { type: "speech", raw, tokens: this.lexer.inlineTokens(raw.slice(1, -1)) };
  },
  renderer({ raw, tokens }) {
    return `<span class="speech">${raw[0]}${this.parser.parseInline(tokens ?? [])}${raw.at(-1)}</span>`;
  },
};

const marked = new Marked({
  breaks: true,
  extensions: [speech],
  tokenizer: {
    // In a story an indented line is a paragraph, and <Name> is a word.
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

DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.tagName !== "A") return;
  node.setAttribute("target", "_blank");
  node.setAttribute("rel", "noopener noreferrer");
});

export function isEmbedded(picture: string): boolean {
  return picture.startsWith("data:image/");
}

export function renderMarkdown(text: string): Node {
  if (text.length > LONGEST_PARSED) {
    return Object.assign(document.createElement("p"), { className: "verbatim", textContent: text });
  }
  return DOMPurify.sanitize(marked.parse(text, { async: false }), {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["align", "alt", "class", "href", "src", "start", "title"],
    RETURN_DOM_FRAGMENT: true,
  })!;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
