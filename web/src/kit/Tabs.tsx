import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { rove } from "./roving.ts";

interface Props<Id> {
  label: string;
  tabs: readonly { id: Id; label: string }[];
  selected: Id;
  onSelect: (id: Id) => void;
  /** The selected tab's content. */
  children: ComponentChildren;
}

export function Tabs<Id extends string>({ label, tabs, selected, onSelect, children }: Props<Id>) {
  const prefix = useId();

  function onKeyDown(event: KeyboardEvent) {
    const at = rove(event.key, tabs.findIndex((tab) => tab.id === selected), tabs.length, "across");
    if (at === undefined) return;
    event.preventDefault();
    onSelect(tabs[at]!.id);
    document.getElementById(`${prefix}-${tabs[at]!.id}`)?.focus();
  }

  return (
    <>
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map((tab) => (
          <button
            key={tab.id}
            id={`${prefix}-${tab.id}`}
            type="button"
            role="tab"
            aria-selected={tab.id === selected}
            tabIndex={tab.id === selected ? 0 : -1}
            onClick={() => onSelect(tab.id)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div
        key={selected}
        class="tab-panel"
        role="tabpanel"
        aria-labelledby={`${prefix}-${selected}`}
        tabIndex={0}
      >
        {children}
      </div>
    </>
  );
}
