// Loaded into an operator process. Each message from the test moves its wall clock, as NTP or a resumed VM would.
const realNow = Date.now;
let offsetMs = 0;
Date.now = () => realNow() + offsetMs;
process.on('message', (message) => (offsetMs = Number(message)));
process.channel?.unref();
