const NEAR_END = 48;
const ROOM_ABOVE = 72;

/**
 * Keeps the reader's place while the rows around it come, go and change height: at the end if they were there,
 * else at the message that they were reading. Browsers anchor too, but not all of them, and never at the top.
 */
export class Viewport {
  /** Whether it stays at the end as the chat grows. */
  following = true;
  #anchor?: { row: HTMLElement; top: number };
  #scrollTop = 0;

  constructor(private scroller: HTMLElement) {}

  /** How far it is to each edge of what is drawn, in screens. */
  get screensAbove(): number {
    return this.scroller.scrollTop / this.scroller.clientHeight;
  }

  get screensBelow(): number {
    return this.#pixelsBelow / this.scroller.clientHeight;
  }

  /** The index of the message at a height of the screen, from 0 at the top to 1 at the bottom. */
  indexAt(height: number): number {
    return Number(this.#rowAt(height)?.dataset.index ?? 0);
  }

  scrolled(endIsDrawn: boolean) {
    const wentUp = this.scroller.scrollTop < this.#scrollTop;
    if (this.#pixelsBelow < (wentUp ? 2 : NEAR_END)) this.following ||= endIsDrawn;
    else if (wentUp) this.following = false;
    this.remember();
  }

  remember() {
    const row = this.#rowAt(0);
    this.#anchor = row && { row, top: row.getBoundingClientRect().top };
    this.#scrollTop = this.scroller.scrollTop;
  }

  restore() {
    if (this.following) this.scroller.scrollTop = this.scroller.scrollHeight;
    else if (this.#anchor?.row.isConnected) {
      const moved = this.#anchor.row.getBoundingClientRect().top - this.#anchor.top;
      if (Math.abs(moved) >= 1) this.scroller.scrollTop += moved;
    }
    this.remember();
  }

  show(index: number) {
    const row = this.#rows().find((row) => Number(row.dataset.index) === index);
    if (!row) return;
    this.following = false;
    this.scroller.scrollTop += row.getBoundingClientRect().top - this.scroller.getBoundingClientRect().top -
      ROOM_ABOVE;
    this.remember();
  }

  get #pixelsBelow(): number {
    return this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight;
  }

  #rows(): HTMLElement[] {
    return [...this.scroller.querySelectorAll<HTMLElement>("[data-index]")];
  }

  #rowAt(height: number): HTMLElement | undefined {
    const line = this.scroller.getBoundingClientRect().top + height * this.scroller.clientHeight;
    const rows = this.#rows();
    return rows.find((row) => row.getBoundingClientRect().bottom > line) ?? rows.at(-1);
  }
}
