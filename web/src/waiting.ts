// While tiles are being made, keeps the gallery and the waiting page up to date.

const EVERY_MS = 700;

async function refresh(): Promise<void> {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    if (!replacement) return location.reload();
    if (!replacement.isEqualNode(part)) part.replaceWith(replacement);
  }
}

function wait(): void {
  // A failure means that the server is restarting, so the next try may work.
  if (document.querySelector("[data-pending]")) setTimeout(() => void refresh().then(wait, wait), EVERY_MS);
}

wait();
