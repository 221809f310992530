import { toast } from "./toasts.tsx";

export async function copyText(text: string) {
  // A page that came over plain HTTP from another computer has no `navigator.clipboard`.
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else if (!copyByCommand(text)) {
    throw new Error("This browser does not let the page copy. Select the text instead.");
  }
  toast("Copied.");
}

function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData!.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}
