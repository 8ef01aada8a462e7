-- Scrubjay notices what is wrong with itself, short of a process having stopped.

-- A gateway's pulse, under its platform's name, says that it is connected. Any other login's goes
-- under the login's name, so none can pass for a worker.
create or replace function pulse(name text, working text[]) returns void
language sql security definer set search_path from current
begin atomic
    insert into pulses
    values (case when session_user = 'scrubjay_worker'
                      or session_user = 'scrubjay_gateway' and is_chat(name) then name
                 else session_user::text end,
            now(), working)
    on conflict (process) do update set at = now(), routes = working;
end;

-- `sign` names nobody. People's names are in quotes, by which an erasure finds them.
create function illnesses() returns table (topic text, sign text, summary text, fix text)
language sql stable security definer set search_path from current
begin atomic
    (select distinct on (route) 'ill:late:' || route, 'Deliveries are late.',
            format('Cards by %s are late: %s in all. The oldest, %s, has waited %s min for %s%s.',
                   route, count(*) over (partition by route),
                   coalesce('a blocker of ' || agents.name, 'not an agent''s blocker'),
                   floor(extract(epoch from clock() - coalesce(owed_at, d.due_at)) / 60),
                   coalesce('"' || people.name || '"', 'a channel'), ', as ' || error),
            'Check that route. After eight failures a card goes on by the next one.'
     from deliveries as d
     left join blockers as b on b.id = blocker_id
     left join agents on agents.id = b.agent_id
     left join people on people.id = d.person_id
     where d.status = 'pending' and d.due_at is not null
       and coalesce(owed_at, d.due_at) < clock() - case when b.id is null then interval '15 minutes'
                                                        else interval '1 minute' end
       -- Or the report of it would keep itself open.
       and starts_with(b.key, 'ill:late:') is not true
     order by route, b.agent_id is null, coalesce(owed_at, d.due_at))
    union all
    select 'ill:silent:' || platform, format('%s is not connected.', initcap(platform)),
           format('Scrubjay is not connected to %s, so questions and clicks there get no reply.',
                  initcap(platform)),
           format('Read the log of the %s process, and check that this server can reach it.', platform)
    from pulses as alerts, unnest(alerts.routes) as platform
    where alerts.process = 'alerts' and platform in ('slack', 'discord') and not exists (
        select from pulses where process = platform and at > now() - interval '45 seconds')
    union all
    select 'ill:owner:' || agents.id, 'The owner of an agent has left.',
           format('The agent %s reads nothing, because its owner "%s" has left.',
                  agents.name, people.name),
           format('Name an heir. In chat, say: deactivate "%s" to HEIR. On the command line: '
                  'scrubjay person deactivate NAME --hand-over-to HEIR', people.name)
    from agents join people on people.id = owner_id
    where (select membership from memberships where person_id = owner_id) = 'gone';
end;

create function signs_of_illness() returns text[]
language sql stable security definer set search_path from current
return array(select distinct sign from illnesses() order by 1);

-- Tells the admins of each illness, and takes that back once it is over. One that a person has
-- resolved and that lasts is raised again a day later.
create function report_illnesses() returns void
language plpgsql security definer set search_path from current as $$
declare
    ill record;
    topics text[] := '{}';
begin
    for ill in select * from illnesses() loop
        topics := topics || ill.topic;
        perform report_trouble(ill.topic, ill.summary || ' ' || ill.fix) where not exists (
            select from blockers
            -- A gateway that knows why it cannot connect has said so itself.
            where key in (ill.topic, replace(ill.topic, 'ill:silent:', 'connect:'))
              and agent_id is null
              and (status <> 'resolved' or holder_id is not null and key = ill.topic
                                           and resolved_at > clock() - interval '1 day'));
    end loop;
    perform clear_trouble(key, 'It is over.') from blockers
    where agent_id is null and status <> 'resolved' and starts_with(key, 'ill:') and key <> all(topics);
end $$;

-- Fails if the database cannot grow. A write to an old table could still find room in a page.
create function probe_disk() returns void
language plpgsql security definer set search_path from current as $$
begin
    create temporary table disk_probe on commit drop as select 1;
end $$;

grant execute on function illnesses to scrubjay_operator;
grant execute on function signs_of_illness to scrubjay_api;
grant execute on function report_illnesses to scrubjay_worker;
grant execute on function probe_disk
to scrubjay_api, scrubjay_gateway, scrubjay_importer, scrubjay_operator, scrubjay_worker;
