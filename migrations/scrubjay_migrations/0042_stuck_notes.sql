-- A team's language model starts to get text of a new kind, so its admins are told.
insert into upgrade_notices (topic, summary)
select 'llm-notes',
       'Since this upgrade, your language model also gets what agents propose or say in unattended '
       'runs, to judge whether they are stuck. Scopes that forbid an outside model still send '
       'nothing. To keep one on the server, run `scrubjay scope outside-llm SCOPE forbid`.'
where exists (select from people);
