// Consumes subscriptions with Google's client and its default settings, until each has had all of its messages.
// The arguments are the number of messages, and then the subscriptions' names.
const {PubSub} = require('@google-cloud/pubsub');

const [messages, ...names] = process.argv.slice(1);
const pubsub = new PubSub({projectId: 'local'});

const consumers = names.map(name => {
  const consumer = {seen: new Set(), unreported: []};
  pubsub
    .subscription(name)
    .on('message', message => {
      const number = Number(message.attributes.number);
      if (message.data.readInt32BE() !== number) {
        console.log(`${name} got a message with other data`);
      }
      consumer.seen.add(number);
      consumer.unreported.push(number);
      message.ack();
    })
    .on('error', error => console.log(`${name} failed: ${error.message}`));
  return consumer;
});

setInterval(() => {
  const lines = consumers.map(({unreported}, index) => `${['received', index, ...unreported.splice(0)].join(' ')}\n`);
  const done = consumers.every(({seen}) => seen.size >= Number(messages));
  process.stdout.write(lines.join(''), () => done && process.exit());
}, 250);

// Its input ends when the benchmark does.
process.stdin.on('end', () => process.exit(1)).resume();
