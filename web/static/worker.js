// The service worker. It shows notifications and opens their cards. It caches nothing: a stale inbox would mislead.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  if (!event.data) return;
  /** @type {{title: string, body: string, lang: string, url: string}} */
  const { title, body, lang, url } = event.data.json();
  const options = { body, lang, tag: url, renotify: true, icon: "/web/static/icon-192.png" };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.tag));
});
