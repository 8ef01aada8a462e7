-- What a card tells beyond its subject: who is next, what has happened, and what the memory advises.

-- It holds no words: they are read from the memory, for each reader, when a card is drawn.
create table advice (
    blocker_id text references blockers on delete cascade,
    version_id bigint references versions,
    score float8 not null,
    primary key (blocker_id, version_id)
);
create index on advice (version_id);
alter table advice enable row level security;
create policy nobody on advice using (false);
create index advising_versions on versions (id) where kind in ('procedure', 'lesson');

-- Only a version that is in use has passages.
create function has_advice() returns boolean language sql stable
return exists (select from versions as v join passages on version_id = v.id
               where kind in ('procedure', 'lesson') and (valid_until <= clock()) is not true);

create function advice_due() returns boolean
language sql stable security definer set search_path from current
return exists (select from blockers where wants_advice);

-- Newest first. One that is lost to a crash is asked for again at its chain's next step.
create function take_unadvised(most integer) returns table (id text, summary text, detail text)
language sql security definer set search_path from current
begin atomic
    update blockers set wants_advice = false
    where id in (select id from blockers where wants_advice
                 order by raised_at desc limit most for no key update skip locked)
    returning id, summary, detail;
end;

-- Keeps the nearest of each scope, and any lesson that was drawn from an earlier occurrence.
create function advise(wanted text, embedder text, probe halfvec, least_score float8) returns void
language plpgsql security definer set search_path from current as $$
declare
    b blockers;
    before bigint[] := array(select version_id from advice where blocker_id = wanted order by 1);
begin
    select * into b from blockers where id = wanted and status <> 'resolved' for no key update;
    if not found then
        return;
    end if;
    delete from advice where blocker_id = b.id;
    insert into advice
    select distinct on (v.scope_id) b.id, v.id, score
    from versions as v join passages as p on p.version_id = v.id
    left join embeddings as e on passage_id = p.id and model = embedder,
    greatest(-(e.vector <#> probe), case when v.memory_id in (
        select lesson_id from blockers where key = b.key and agent_id is not distinct from b.agent_id)
        then least_score end) as score
    where kind in ('procedure', 'lesson') and (valid_until <= clock()) is not true
      and score >= least_score
    order by v.scope_id, score desc, v.id desc;
    if before <> array(select version_id from advice where blocker_id = b.id order by 1) then
        perform redraw(null, b.id);
    end if;
    update deliveries set due_at = clock()
    where blocker_id = b.id and status = 'pending' and attempts = 0 and not digest
      and due_at between clock() and clock() + interval '1 second';
end $$;

create function withdraw_advice() returns trigger language plpgsql as $$
begin
    perform redraw(null, blocker_id) from advice where version_id = new.version_id;
    return null;
end $$;
create trigger withdraw_advice after insert on endings
for each row execute function withdraw_advice();

-- Whom the chain tells when the blocker next falls due, passing over steps that nobody covers.
-- Null for the admins.
create function told_next(b blockers) returns text language plpgsql stable as $$
declare
    afresh boolean := b.status <> 'open' or b.held is not null or not heard(b);
    holder bigint := on_duty_at(b.holder_id, b.due_at);
begin
    if afresh and exists (select from routes where person_id = holder) then
        return name_of(holder);
    end if;
    return (select coalesce(name_of(person), step_name(step))
            from chain_of(b.agent_id, b.scope_id) as step, told_by(step, b.due_at) as person
            where (afresh or position > b.step) and (position = 1 and person = holder) is not true
              and (channel is not null or exists (select from routes where person_id = person))
            order by position limit 1);
end $$;

-- Its notes, and the last hundred of the other things that have happened to it.
create function timeline(b blockers, content boolean) returns jsonb language sql stable
return to_jsonb(array(
    select to_jsonb(entry) - 'place' from (
        select b.raised_at as at, 'raise' as kind, null as person, null as holder,
               null::timestamptz as until, null as note, 0::bigint as place
        union all (
            select * from (
                select at, kind, name_of(person_id), name_of(holder_id), until, null, id
                from blocker_events where blocker_id = b.id and kind <> 'note'
                union all
                select coalesce(sent_at, clock()), 'tell',
                       coalesce(name_of(person_id), route || '#' || address), null, null, null,
                       case when sent_at is null then 1e15::bigint else 0 end
                from deliveries where blocker_id = b.id and round > 0
                  and (status = 'sent' or status = 'pending' and attempts > failures)
            ) as happened order by at desc, id desc limit 100)
        union all
        select at, kind, name_of(person_id), null, null, case when content then note end, id
        from blocker_events where blocker_id = b.id and kind = 'note'
    ) as entry order by at, kind <> 'raise', place));

-- `reader` is null for a channel, which is shown no advice: nobody has checked who is in it.
create function story(b blockers, content boolean, reader bigint) returns jsonb
language plpgsql stable as $$
declare
    told jsonb := blocker_json(b, content) || jsonb_build_object('timeline', timeline(b, content));
begin
    if b.status = 'resolved' then
        return told;
    end if;
    told := told || jsonb_build_object('held', b.held, 'told_next', told_next(b));
    if not content then
        return told;
    end if;
    return told || (
        with earlier as (select * from blockers
                         where key = b.key and agent_id is not distinct from b.agent_id and id <> b.id)
        select jsonb_build_object(
            'times_before', (select count(*) from earlier),
            -- Those with a person's fix first, since they are the ones to learn from.
            'earlier', array(
                select jsonb_build_object('raised_at', raised_at, 'by', name_of(holder_id), 'fix', fix)
                from (select * from earlier, nullif(concat_ws(': ', resolved_option, resolved_note), '') as fix
                      order by holder_id is null or fix is null, raised_at desc limit 3) as telling
                order by raised_at desc),
            'advice', (
                select to_jsonb(memory) from advice, lateral (
                    select * from in_use where version_id = advice.version_id) as memory
                where blocker_id = b.id and holds(reader, memory.scope_id, 'reader')
                order by score desc limit 1)));
end $$;

create or replace function blockers_in(d deliveries) returns jsonb language sql stable
return to_jsonb(array(
    select case when count(*) over () = 1 then story(b, shown_in(b, d), d.person_id)
                else blocker_json(b, shown_in(b, d)) end
    from blockers as b
    where id in (select blocker_id from deliveries where id = d.id or carried_by = d.id)
    order by not urgent, raised_at));

-- `chosen` picks one out of a digest.
drop function linked_blockers;
create function linked_blockers(token text, chosen text default null) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    d deliveries := linked_delivery(token);
begin
    return coalesce((select jsonb_build_array(story(b, shown_in(b, d), d.person_id)) from blockers as b
                     where id = chosen and id in (
                         select blocker_id from deliveries where id = d.id or carried_by = d.id)),
                    blockers_in(d));
end $$;

create function blocker_story(wanted text) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    b blockers := lock_blocker(wanted, current_person());
begin
    return story(b, shown_to(b, current_person()), current_person());
end $$;

create function link_locale(token text) returns jsonb
language sql stable security definer set search_path from current
return locale_of(linked_delivery(token));

-- Proposals

-- When a waiting proposal runs out, if that is after the given time.
create function lapses_at(version bigint, after timestamptz) returns timestamptz language sql stable
return (select valid_until from versions where id = version and valid_until > after
        and not exists (select from decisions where version_id = version));

-- `attempt` fences off a worker whose lease ran out and was taken by another.
-- A waiting proposal's card falls due again when it expires, counting from when it was leased.
create or replace function finish_delivery(delivery text, attempt integer, drawn integer,
                                           in_channel text, messages text[])
returns void language plpgsql security definer set search_path from current as $$
begin
    update deliveries
    set status = 'sent', sent_at = coalesce(sent_at, clock()), channel = in_channel,
        message_ids = messages, leased_until = null, failures = 0, error = null,
        due_at = case when revision > drawn then clock()
                      when is_chat(route) then lapses_at(version_id, leased_until - interval '1 minute') end
    where id = delivery and attempts = attempt;
    if found then
        update deliveries set status = 'sent', sent_at = clock(), attempts = attempt
        where carried_by = delivery and status = 'pending';
    end if;
end $$;

update deliveries set due_at = greatest(clock(), lapses_at(version_id, '-infinity'))
where status = 'sent' and is_chat(route) and due_at is null and carried_by is null
  and lapses_at(version_id, clock() - interval '30 days') is not null;

-- Those of a digest's proposals that its reader can still decide.
create function digested_proposals(delivery text) returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    select to_jsonb(p) from deliveries as d join proposals as p using (version_id)
    where delivery in (d.id, d.carried_by) and p.status = 'pending' and not expired
      and may_decide(d.person_id, version_id)
    order by version_id;
end;

-- Erasure

-- An unresolved blocker's card shows the fixes of all its earlier occurrences.
create function redraw_recurrence() returns trigger language plpgsql as $$
begin
    perform redraw(null, id) from blockers
    where key = new.key and agent_id is not distinct from new.agent_id and status <> 'resolved';
    return null;
end $$;
create trigger redraw_recurrence after update of resolved_option, resolved_note on blockers
for each row when (old.status = 'resolved' and new.status = 'resolved')
execute function redraw_recurrence();

-- Here `errands` may hold blockers' ids too.
create or replace function copies_sent(versions bigint[], errands text[]) returns setof text
language sql stable
begin atomic
    select distinct format('A card sent to %s by %s', name_of(person_id), route) from deliveries as d
    where (version_id = any(versions) or errand_id = any(errands) or blocker_id = any(errands)
           or blocker_id in (select blocker_id from advice where version_id = any(versions)))
      and attempts > 0 and with_content and person_id is not null
      -- A card in chat is blanked, unless its reader can no longer be written to.
      and not exists (select from routes as r where is_chat(route)
                      and (r.person_id, r.route, r.address) = (d.person_id, d.route, d.address));
end;

-- Each goes on climbing without its words, since something is still stuck.
create or replace function wipe_blockers(wiped text[]) returns setof text language sql
begin atomic
    update blockers set summary = '(erased)', detail = null, options = '{}', resolved_option = null,
                        resolved_note = null
    where id = any(wiped);
    update blocker_events set note = null where blocker_id = any(wiped) and note is not null;
    select redraw(null, id) from blockers where id = any(wiped) or previous_id = any(wiped);
    select copies_sent('{}', wiped);
end;

create or replace function wipe_from_blockers(erased text[]) returns setof text
language plpgsql as $$
declare
    changed text[];
begin
    -- An agent's own report is not silenced for good because an erased page once quoted it.
    insert into tombstones
    select stone('blocker', said) from blockers, unnest(array[summary, detail]) as said
    where holds_words(said, erased) or written_down and repeats(said, erased, 1)
    on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where repeats(summary, erased, case when written_down then 1 else 20 end)));
    with cleared as (
        update blockers
        set detail = case when not repeats(detail, erased) then detail end,
            -- In place, since buttons already sent point into the list.
            options = array(select case when repeats(way, erased) then '(erased)' else way end
                            from unnest(options) with ordinality as listed (way, place)
                            order by place),
            resolved_option = case when not repeats(resolved_option, erased) then resolved_option end,
            resolved_note = case when not repeats(resolved_note, erased) then resolved_note end
        where exists (select from unnest(options || array[detail, resolved_option, resolved_note])
                      as said where repeats(said, erased))
        returning id
    ), noted as (
        update blocker_events set note = null where note is not null and repeats(note, erased)
        returning blocker_id)
    select array_agg(id) into changed from (table cleared union table noted) as both_kinds;
    perform redraw(null, id) from blockers where id = any(changed) or previous_id = any(changed);
    return query select copies_sent('{}', changed);
end $$;

-- `erase_person` ends by giving each of the person's rows this name.
create function wipe_from_timelines() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    update blocker_events set note = null where person_id = new.id and note is not null;
    perform redraw(null, blocker_id) from (
        select blocker_id from blocker_events where new.id in (person_id, holder_id)
        union select blocker_id from deliveries where person_id = new.id and blocker_id is not null
    ) as naming;
    return null;
end $$;
create trigger wipe_from_timelines after update of name on people
for each row when (new.name = 'erased-' || new.id and old.name <> new.name)
execute function wipe_from_timelines();

grant execute on function advice_due, take_unadvised, advise, digested_proposals to scrubjay_worker;
grant execute on function linked_blockers, link_locale to scrubjay_api;
grant execute on function blocker_story to scrubjay_gateway, scrubjay_operator;

-- Names agents and rotations too, so that an entry can be read as a sentence.
create or replace function audit_entries(before bigint, most integer)
returns table (id bigint, at timestamptz, actor text, action text, detail jsonb)
language sql stable security definer set search_path from current
begin atomic
    select a.id, a.at, coalesce(a.actor, replace(a.login, 'scrubjay_', 'the ')), a.action,
           jsonb_strip_nulls(a.detail - '{person_id,scope_id,by}'::text[] || jsonb_build_object(
               'person', (select name from people where people.id = (a.detail ->> 'person_id')::bigint),
               'scope', (select name from scopes where scopes.id = (a.detail ->> 'scope_id')::bigint),
               'agent', (select name from agents where agents.id = (a.detail ->> 'agent_id')::bigint),
               'rotation', (select name from rotations
                            where rotations.id = (a.detail ->> 'rotation_id')::bigint)))
    from audit_log as a where managing() and (before is null or a.id < before)
    order by a.id desc limit most;
end;
