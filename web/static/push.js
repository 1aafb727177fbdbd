/**
 * Subscribes this browser to the host's notifications, and returns the field to add to a form.
 * @type {(applicationServerKey: string) => Promise<Record<string, string>>}
 */
export const subscribe = async (applicationServerKey) => {
  if (!isSecureContext) throw new Error("Notifications need an https address.");
  if (!("PushManager" in window)) throw new Error("This browser has no notifications. On an iPhone, add this site to the Home Screen and open it from there.");
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Allow notifications for this site in the browser’s settings.");
  await navigator.serviceWorker.register("/web/worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  const request = () => pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  const subscription = await request().catch(async (error) => {
    // An earlier host at this address may have left one, under its own key.
    if (!(await (await pushManager.getSubscription())?.unsubscribe())) throw error;
    return request();
  });
  return { subscription: JSON.stringify(subscription) };
};
