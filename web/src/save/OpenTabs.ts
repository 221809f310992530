import { toast } from "../kit/toasts.tsx";

const ASK_EVERY = 300;
const ASKS_BEFORE_TELLING = 7;

export type News = { wanted: string } | { saved: string; chats: string[] };

/** One user's tabs in Local mode. One at a time writes a family, and gives way when another wants to. */
export class OpenTabs {
  private readonly channel: BroadcastChannel;
  private readonly held = new Map<string, () => void>();
  private readonly taking = new Map<string, Promise<void>>();
  private readonly givenAway = new Set<string>();
  private readonly closing = new AbortController();

  constructor(private readonly user: string, hear: (news: News) => void) {
    this.channel = new BroadcastChannel(`hitherto-local ${user}`);
    this.channel.onmessage = ({ data }) => hear(data);
  }

  tell(news: News) {
    if (!this.closing.signal.aborted) this.channel.postMessage(news);
  }

  writes(family: string): boolean {
    return this.held.has(family);
  }

  /** With `insist` it waits for the tab that writes the family; without, it takes only one that is free. */
  take(family: string, insist: boolean): Promise<void> {
    if (this.writes(family)) return Promise.resolve();
    if (!this.taking.has(family)) {
      this.taking.set(family, this.request(family, insist).finally(() => this.taking.delete(family)));
    }
    return this.taking.get(family)!;
  }

  give(family: string) {
    this.held.get(family)?.();
    this.held.delete(family);
    this.givenAway.add(family);
  }

  close() {
    this.closing.abort();
    this.channel.close();
    for (const family of this.held.keys()) this.give(family);
  }

  private async request(family: string, insist: boolean) {
    // A page that came over plain HTTP from another computer has no locks. Revisions still keep it safe.
    if (!navigator.locks) {
      if (insist) this.tell({ wanted: family });
      if (insist || !this.givenAway.has(family)) this.held.set(family, () => {});
      return;
    }
    const { promise: answered, resolve, reject } = Promise.withResolvers<void>();
    const options = insist ? { signal: this.closing.signal } : { ifAvailable: true };
    navigator.locks.request(`hitherto ${this.user} ${family}`, options, (lock) => {
      resolve();
      if (lock && !this.closing.signal.aborted) return new Promise<void>((end) => this.held.set(family, end));
    }).catch(reject);
    let asks = 0;
    const asking = setInterval(() => {
      if (insist) this.tell({ wanted: family });
      if (++asks === ASKS_BEFORE_TELLING) toast("Waiting for another tab, which is busy with this chat.");
    }, ASK_EVERY);
    await answered.finally(() => clearInterval(asking));
  }
}
