-- A blocker's life beyond its chain: it recovers by itself, relapses, is muted and takes notes.

-- Why it is not climbing although nobody has taken it.
alter table blockers add column held text check (held in ('muted', 'flapping'));
-- Whether the memory is still to be searched for a procedure or a lesson that fits.
alter table blockers add column wants_advice boolean not null default false;
create index on blockers (raised_at) where wants_advice;
create index on blockers (agent_id, raised_at);

-- It says that a blocker has recovered, by a route whose messages cannot be redrawn.
alter table deliveries add column all_clear boolean not null default false;

create table blocker_events (
    id bigint generated always as identity primary key,
    blocker_id text not null references blockers on delete cascade,
    at timestamptz not null default clock(),
    kind text not null check (kind in ('acknowledge', 'snooze', 'reassign', 'resolve', 'note',
                                       'recover', 'relapse', 'silence', 'mute')),
    person_id bigint references people,
    -- Whom it was left with, and until when.
    holder_id bigint references people,
    until timestamptz,
    note text check (length(note) <= 2000)
);
create index on blocker_events (blocker_id, id);
alter table blocker_events enable row level security;
create policy nobody on blocker_events using (false);

create table mutes (
    agent_id bigint not null references agents,
    -- Null for all that the agent reports.
    heartbeat text,
    until timestamptz not null,
    unique nulls not distinct (agent_id, heartbeat)
);
alter table mutes enable row level security;
create policy nobody on mutes using (false);
create trigger audited after insert or update or delete on mutes
for each row execute function audit_change();

-- Chat cards are redrawn, and a PagerDuty incident is closed.
create function is_kept_current(route text, address text) returns boolean language sql immutable
return is_chat(route) or route = 'apprise' and starts_with(lower(address), 'pagerduty://');

-- The subject has changed: every copy that is kept current is to be redrawn.
-- Here and below, `blocker` may be an errand's id too.
create or replace function redraw(version bigint, blocker text, delay interval default '0')
returns void language sql
begin atomic
    update deliveries
    set revision = revision + 1,
        due_at = case when status = 'sent' and failures = 0 then least(due_at, clock() + delay)
                      else due_at end
    where (is_chat(route) or blocker_id is not null and is_kept_current(route, address))
      and status in ('pending', 'sent') and id in (
        select coalesce(carried_by, id) from deliveries
        where version_id = version or blocker_id = blocker or errand_id = blocker);
end;

-- The subject needs nobody now. A card that may have arrived is still found and redrawn.
create or replace function withdraw(version bigint, blocker text) returns void language sql
begin atomic
    update deliveries set status = 'skipped', due_at = null
    where (version_id = version or blocker_id = blocker or errand_id = blocker)
      and status = 'pending' and carried_by is null
      and (leased_until is null or leased_until = due_at)
      and (attempts = 0 or not (is_chat(route) or digest
                                or blocker_id is not null and is_kept_current(route, address)));
    select redraw(version, blocker);
end;

-- Tells whom the blocker's present step names. Returns how long to wait, or null to move on.
create or replace function tell_step(b blockers) returns interval language plpgsql as $$
declare
    named chain_steps;
    holder bigint := on_duty(b.holder_id);
    in_channel text;
    reached boolean;
begin
    if b.step = 0 then
        return case when tell(b, holder) then coalesce(
            (select wait from chain_of(b.agent_id, b.scope_id) as step
             where told_by(step, clock()) = holder order by position limit 1), default_wait()) end;
    end if;
    select * into named from chain_of(b.agent_id, b.scope_id) where position = b.step;
    if named.channel is not null then
        select status into in_channel from deliveries
        where blocker_id = b.id and round = b.round and person_id is null;
        if in_channel is null then
            perform owe_ping(b, null, named.platform, named.channel, named.with_content);
        end if;
        return case when in_channel is distinct from 'failed' then named.wait end;
    elsif b.step = 1 and told_by(named, clock()) = holder then
        -- Step 0 was their turn.
        return null;
    elsif found then
        return case when tell(b, told_by(named, clock())) then named.wait end;
    end if;

    select bool_or(tell(b, on_duty(person_id))) into reached from admins;
    if reached is not true then
        -- The last resort is everyone who has to do with it, away or not.
        select bool_or(tell(b, person_id)) into reached from (
            select unnest(people_in_chain(b.agent_id, b.scope_id)) as person_id
            union select person_id from admins union values (b.owner_id), (b.holder_id)) as anyone;
    end if;
    if reached is not true then
        return default_wait();
    end if;
    return least(interval '8 hours', default_wait() * 2 ^ least(
        10, b.step - 1 - (select count(*) from chain_of(b.agent_id, b.scope_id))));
end $$;

-- Opens the blocker at a step, passing at once over steps that reach nobody.
create or replace function climb(b blockers, from_step integer) returns void language plpgsql as $$
declare
    wait interval;
begin
    -- Its cards say who has it, and who is next.
    perform redraw(null, b.id);
    b.step := from_step - 1;
    while wait is null loop
        b.step := b.step + 1;
        b.round := b.round + 1;
        wait := tell_step(b);
    end loop;
    update blockers
    set status = 'open', held = null, step = b.step, round = b.round, due_at = clock() + wait,
        wants_advice = has_advice()
    where id = b.id;
end $$;

-- A drill is never muted, or it would prove nothing.
create function muted_until(b blockers) returns timestamptz language sql stable
return (select max(until) from mutes
        where agent_id = b.agent_id and until > clock() and not starts_with(b.key, 'drill:')
          and (heartbeat is null or b.key = 'heartbeat:' || heartbeat));

-- A muted blocker is snoozed until its window ends, and then starts its chain afresh.
create function climb_unless_muted(b blockers, from_step integer) returns void
language plpgsql as $$
declare
    window_end timestamptz := muted_until(b);
begin
    if window_end is null then
        perform climb(b, from_step);
        return;
    end if;
    update blockers set status = 'snoozed', held = 'muted', due_at = window_end where id = b.id;
    insert into blocker_events (blocker_id, kind, person_id, until)
    select b.id, 'mute', current_person(), window_end
    where not exists (select from blocker_events where blocker_id = b.id and until = window_end);
    perform withdraw(null, b.id);
end $$;

-- Reopens a blocker that recovered a short while ago, and pings nobody. Whoever had it has it
-- again. Otherwise it climbs if it lasts 15 minutes and a quarter longer than it did the last time.
create function relapse(b blockers, told blockers) returns void language plpgsql as $$
declare
    taken blocker_events;
    lasted interval := b.resolved_at - coalesce(
        (select max(at) from blocker_events where blocker_id = b.id and kind = 'relapse'), b.raised_at);
begin
    select * into taken from blocker_events where blocker_id = b.id and holder_id is not null
    order by id desc limit 1;
    update blockers
    set summary = told.summary, detail = told.detail, count = count + 1, repeated_at = clock(),
        options = coalesce(nullif(options, '{}'), told.options, '{}'), urgent = told.urgent is true,
        resolved_at = null, resolved_note = null, holder_id = taken.holder_id,
        owner_id = case when is_member(owner_id) then owner_id else told.owner_id end,
        status = case when (taken.until > clock()) is not true then 'open'
                      when taken.kind = 'snooze' then 'snoozed' else 'acknowledged' end,
        held = case when (taken.until > clock()) is not true then 'flapping' end,
        due_at = case when taken.until > clock() then taken.until
                      when told.urgent then clock() + interval '5 minutes'
                      else clock() + greatest(default_wait(), 1.25 * least(lasted, '1 hour')) end
    where id = b.id;
    insert into blocker_events (blocker_id, kind) values (b.id, 'relapse');
    perform withdraw(null, b.id);
end $$;

-- With `restate`, a repeat's summary replaces the earlier one.
create or replace function open_blocker(agent bigint, scope bigint, given jsonb) returns text
language plpgsql as $$
declare
    told blockers := jsonb_populate_record(null::blockers, given);
    b blockers;
begin
    told.owner_id := coalesce((select owner_id from agents where id = agent),
                              (select min(person_id) from admins));
    perform pg_advisory_xact_lock(hashtext('blocker'), hashtext(told.key));
    select * into b from blockers where key = told.key and agent_id is not distinct from agent
    order by resolved_at desc nulls first, raised_at desc limit 1 for no key update;
    if b.status <> 'resolved' then
        update blockers
        set count = count + 1, repeated_at = clock(), urgent = urgent or told.urgent is true,
            summary = case when (given ->> 'restate')::boolean then told.summary else summary end,
            detail = case when (given ->> 'restate')::boolean then told.detail
                          else coalesce(told.detail, detail) end,
            -- Never replaced, since buttons already sent point into the list.
            options = coalesce(nullif(options, '{}'), told.options, '{}'),
            due_at = case when held = 'flapping' and told.urgent and not urgent then clock()
                          else due_at end
        where id = b.id;
        if told.urgent and not b.urgent then
            update deliveries set due_at = least(due_at, clock())
            where blocker_id = b.id and due_at is not null and attempts = 0;
        end if;
        -- Later, so that a tight loop of repeats costs one edit.
        perform redraw(null, b.id, '30 seconds');
        return b.id;
    end if;

    -- Only what somebody has heard of today can come back unannounced, and not if it got worse.
    if agent is not null and b.holder_id is null and b.resolved_at > clock() - interval '90 minutes'
       and b.scope_id is not distinct from scope and (b.urgent or told.urgent is not true)
       and exists (select from deliveries where blocker_id = b.id and not all_clear
                   and sent_at > clock() - interval '1 day')
    then
        perform relapse(b, told);
        return b.id;
    end if;

    insert into blockers (agent_id, owner_id, scope_id, key, summary, detail, options, urgent,
                          written_down, holder_id, previous_id, due_at)
    values (agent, told.owner_id, scope, told.key, told.summary, told.detail,
            coalesce(told.options, '{}'), told.urgent is true, told.written_down is true,
            case when told.written_down then told.owner_id end, b.id, clock())
    returning * into b;
    perform climb_unless_muted(b, 0);
    -- What cannot be redrawn waits for the memory's advice, but no longer than this.
    update deliveries set due_at = clock() + interval '1 second'
    where blocker_id = b.id and due_at = clock() and not is_chat(route) and with_content
      and agent is not null and (select wants_advice and not urgent from blockers where id = b.id);
    return b.id;
end $$;

-- The cause went away by itself.
create or replace function clear_blocker(agent bigint, wanted_key text, note text) returns void
language plpgsql as $$
declare
    cleared text;
begin
    update blockers
    set status = 'resolved', held = null, due_at = null, holder_id = null, resolved_at = clock(),
        resolved_note = note
    where key = wanted_key and agent_id is not distinct from agent and status <> 'resolved'
    returning id into cleared;
    if found then
        insert into blocker_events (blocker_id, kind) values (cleared, 'recover');
        perform withdraw(null, cleared);
    end if;
end $$;

-- As `clear_blocker`, and says so wherever the last word was that it is stuck. Returns its id.
create function recover(agent bigint, wanted_key text, note text) returns text language plpgsql as $$
declare
    cleared text;
begin
    select id into cleared from blockers
    where agent_id = agent and key = wanted_key and status <> 'resolved' for no key update;
    if found then
        perform clear_blocker(agent, wanted_key, note);
        insert into deliveries (blocker_id, person_id, route, address, with_content, digest,
                                all_clear, due_at)
        select cleared, person_id, route, address, with_content, digest, true,
               awake_at(person_id) + case when digest then interval '10 seconds' else '0' end
        from (select distinct on (person_id, route, address) * from deliveries
              where blocker_id = cleared and not is_kept_current(route, address)
                and (status = 'sent' or status = 'pending' and leased_until is not null)
              order by person_id, route, address, created_at desc, all_clear desc) as latest
        where not all_clear;
    end if;
    return cleared;
end $$;

-- An agent can say that the cause is gone. It cannot choose a way out.
create function resolve_own(wanted_key text, note text) returns text
language sql security definer set search_path from current
return recover(require_agent(), wanted_key, case when not buried('blocker', note) then note end);

-- The unresolved first, then the newest.
create function own_blockers(states text[], most integer, skipped integer) returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    select own_blocker(id) from (
        select id from blockers
        where agent_id = (select require_agent()) and (states = '{}' or status = any(states))
        order by status = 'resolved', raised_at desc, id limit most offset skipped) as page;
end;

-- `move` holds `verb` (acknowledge, snooze, reassign, resolve or note) and what that verb needs.
create or replace function move_blocker(wanted text, person bigint, move jsonb) returns jsonb
language plpgsql as $$
declare
    b blockers := lock_blocker(wanted, person);
    verb text := move ->> 'verb';
    pause interval := (move ->> 'seconds')::integer * interval '1 second';
    heir bigint := (move ->> 'person')::bigint;
    way text := b.options[(move ->> 'option')::integer + 1];
    words text := nullif(btrim(move ->> 'note', E' \t\r\n'), '');
begin
    if verb = 'note' then
        if words is null then
            perform refuse(400, 'The note is empty.');
        elsif (select count(note) from blocker_events where blocker_id = b.id) >= 50 then
            perform refuse(409, 'A blocker takes at most 50 notes.');
        end if;
        insert into blocker_events (blocker_id, kind, person_id, note)
        values (b.id, verb, person, words);
        perform redraw(null, b.id);
        return blocker_json(b, shown_to(b, person));
    elsif b.status = 'resolved' then
        perform refuse(409, concat('This was already resolved', ' by ' || name_of(b.holder_id), '.'));
    end if;
    -- Before the move, which may itself owe a ping.
    perform withdraw(null, b.id);
    case verb
    when 'acknowledge' then
        update blockers
        set status = 'acknowledged', holder_id = person, due_at = clock() + interval '4 hours'
        where id = b.id;
    when 'snooze' then
        if (pause between '1 second' and '7 days') is not true then
            perform refuse(400, 'A snooze needs an end, at most seven days away.');
        end if;
        update blockers set status = 'snoozed', holder_id = person, due_at = clock() + pause
        where id = b.id;
    when 'reassign' then
        if not exists (select from routes where person_id = heir and is_member(heir)) then
            perform refuse(400, 'A blocker can only go to a member of the team whom I can reach.');
        end if;
        update blockers set owner_id = heir, holder_id = heir where id = b.id returning * into b;
        perform climb(b, 0);
    when 'resolve' then
        if move ->> 'option' is not null and way is null then
            perform refuse(400, 'The blocker has no such way out.');
        end if;
        update blockers
        set status = 'resolved', holder_id = person, due_at = null, resolved_at = clock(),
            resolved_option = way, resolved_note = words
        where id = b.id;
    end case;
    update blockers set held = null where id = wanted returning * into b;
    insert into blocker_events (blocker_id, kind, person_id, holder_id, until)
    values (b.id, verb, person, b.holder_id, case when b.status <> 'open' then b.due_at end);
    insert into audit_log (actor, action, detail)
    values (name_of(person), 'blocker.' || verb, jsonb_build_object('id', b.id));
    return blocker_json(b, shown_to(b, person));
end $$;

create or replace function unheard_blockers() returns bigint
language sql stable security definer set search_path from current
return (select count(*) from blockers as b where status = 'open' and held is null and not heard(b));

-- Mutes an agent, or one of its heartbeats. A null `window_end` ends the window now.
create function set_mute(wanted text, job text, window_end timestamptz) returns void
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := (tended_agent(wanted)).id;
    b blockers;
begin
    if window_end is null then
        delete from mutes where agent_id = agent and (job is null or heartbeat = job) and until > clock();
        if not found then
            perform refuse(409, format('%s has no maintenance window of its own.', coalesce(job, wanted)));
        end if;
    elsif window_end <= clock() or window_end > clock() + interval '31 days' then
        perform refuse(400, 'A maintenance window must end in the future, within 31 days.');
    elsif job is not null and not exists (select from heartbeats where (agent_id, name) = (agent, job)) then
        perform refuse(404, 'This agent has no such heartbeat.');
    else
        insert into mutes values (agent, job, window_end)
        on conflict (agent_id, heartbeat) do update set until = window_end;
        perform add_errand(jsonb_build_object(
            'kind', 'muted', 'to_id', owner_id, 'personal', true,
            'facts', jsonb_build_object('name', coalesce(job, wanted), 'until', window_end)))
        from agents where id = agent and owner_id <> current_person();
    end if;
    for b in select * from blockers as muted
             where agent_id = agent and (held = 'muted' or status = 'open' and muted_until(muted) is not null)
             order by id for no key update loop
        perform climb_unless_muted(b, 0);
    end loop;
end $$;

create function list_mutes() returns table (agent text, heartbeat text, until timestamptz)
language sql stable security definer set search_path from current
begin atomic
    select name, heartbeat, until from mutes join agents as a on id = agent_id
    where until > clock() and may_tend(a) order by 1, 2 nulls first;
end;

grant execute on function resolve_own, own_blockers to scrubjay_api;
grant execute on function set_mute, list_mutes to scrubjay_gateway, scrubjay_operator;
